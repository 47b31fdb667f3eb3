#include "guests/search.h"

#include <algorithm>
#include <set>

#include "base/exhaustion.h"
#include "base/limits.h"
#include "base/text.h"
#include "io/paths.h"
#include "jit/file_locator.h"
#include "wasm/module.h"

namespace jitinject::guests {
namespace {

namespace fs = std::filesystem;
using Paths = std::vector<fs::path>;

// The regular files down to `depth` folders below, sorted. Those nearest the top come first under
// the limit. Links to folders are not followed.
Paths files_under(const fs::path& root, size_t depth) {
  Paths files;
  std::vector<std::pair<fs::path, size_t>> folders{{root, depth}};
  u64 left = limits::kSearchedEntries;
  for (size_t next = 0; next < folders.size(); ++next) {
    const auto [folder, levels] = folders[next];
    std::error_code error;
    for (fs::directory_iterator entry(folder, error); entry != fs::directory_iterator() && left > 0;
         entry.increment(error), --left) {
      std::error_code ignored;
      if (entry->is_regular_file(ignored)) files.push_back(entry->path());
      if (levels > 0 && !entry->is_symlink(ignored) && entry->is_directory(ignored))
        folders.emplace_back(entry->path(), levels - 1);
    }
    throw_if_exhausted(error.value());
  }
  std::ranges::sort(files);
  return files;
}

void add_if_wasm(const fs::path& path, const io::Trust& trust, std::vector<Listed>& files) {
  const Buffer start = io::peek_untrusted(path, trust);
  if (wasm::has_magic(start)) files.push_back({path, Listed::kModule});
  if (!wasm::Cwasm::may_start_with(start)) return;
  Listed& file = files.emplace_back(Listed{path, Listed::kCwasm});
  if (start.size() < wasm::kTextOffsets.back() + kPageSize) return;
  for (const u64 offset : wasm::kTextOffsets) {
    const Bytes page = Bytes(start).subspan(offset, kPageSize);
    file.first_pages.emplace_back(page.begin(), page.end());
  }
}

std::vector<Listed> list_named(const Places& places) {
  std::vector<Listed> files;
  for (const fs::path& named : places.options.named) {
    if (std::error_code ignored; !fs::is_directory(named, ignored)) {
      files.push_back({named});
      continue;
    }
    for (const fs::path& path : files_under(io::folder_to_search(named), SIZE_MAX))
      add_if_wasm(path, places.trust, files);
  }
  return files;
}

// A recording does not say where its command ran. That is likely here, or where the recording is.
Paths mentioned_paths(const Places& places) {
  Paths paths;
  if (!places.trust.use_recorded_paths) return paths;
  Paths folders = places.options.folders;
  folders.emplace_back();
  for (const fs::path& word : places.options.mentioned) {
    const std::string value = word.native().substr(word.native().find('=') + 1);
    for (const fs::path& path : std::set<fs::path>{word, value}) {  // as in --preload a=lib.wasm
      for (const fs::path& folder : folders) {
        if (std::error_code ignored; fs::is_regular_file(folder / path, ignored))
          paths.push_back(folder / path);
      }
    }
  }
  return paths;
}

// Below the top, only files that are named like ours are worth a look.
Paths nearby_paths(const Places& places) {
  Paths folders = places.options.folders;
  for (const auto& cwasm : places.cwasms) folders.push_back(io::folder_of(cwasm->name()));
  std::set<fs::path> listed;
  Paths paths;
  for (const fs::path& folder : folders) {
    if (!listed.insert(folder).second) continue;
    for (fs::path& path : files_under(folder, 1)) {
      const std::string name = jit::plain_name(path);
      if (name.ends_with("wasm") || (path.parent_path() == folder && !name.starts_with("jitted-")))
        paths.push_back(std::move(path));
    }
  }
  return paths;
}

// The newest first. An entry's name is a hash, and the notes on its use have endings.
Paths cached_paths(const Places& places) {
  constexpr size_t kMostEntries = 200;
  if (!places.trust.use_recorded_paths) return {};
  std::multimap<fs::file_time_type, fs::path, std::greater<>> by_age;
  for (const fs::path& path : files_under(io::cache_home() / "wasmtime/modules", 1)) {
    if (std::error_code ignored; !path.has_extension())
      by_age.emplace(fs::last_write_time(path, ignored), path);
  }
  Paths paths;
  for (const auto& [time, path] : by_age) {
    if (paths.size() < kMostEntries) paths.push_back(path);
  }
  return paths;
}

}  // namespace

void Options::require_named() const {
  for (const fs::path& path : named) {
    struct stat status{};
    if (stat(path.c_str(), &status) != 0) throw Error::from_errno(path.string(), "open");
    io::note_input(status, path);
  }
}

Places Places::with(const jit::Code& code) && {
  std::ranges::copy(code.cwasms(), std::back_inserter(cwasms));
  std::ranges::copy(code.folders(), std::back_inserter(options.folders));
  std::ranges::copy(code.recording().header().command_line(),
                    std::back_inserter(options.mentioned));
  return std::move(*this);
}

std::vector<Listed> list_files(const Places& places, Place place) {
  if (place == Place::kNamed) return list_named(places);
  Paths paths;
  if (place == Place::kMentioned) paths = mentioned_paths(places);
  if (place == Place::kNearby) paths = nearby_paths(places);
  if (place == Place::kCache) paths = cached_paths(places);
  std::vector<Listed> files;
  for (const fs::path& path : paths) add_if_wasm(path, places.trust, files);
  return files;
}

}  // namespace jitinject::guests
