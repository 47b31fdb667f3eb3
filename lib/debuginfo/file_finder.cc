#include "debuginfo/file_finder.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "base/error.h"
#include "base/limits.h"
#include "base/text.h"
#include "io/contents.h"
#include "io/decompressor.h"
#include "io/paths.h"

namespace jitinject::debuginfo {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kByteOrderMark = "\ufeff";

bool is_utf16(std::string_view text) {
  return text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff");
}

// A tree may have been copied from any of its levels, so the longest match comes first.
void add_folders_under(const fs::path& root, const fs::path& folder, std::vector<fs::path>& found) {
  std::vector<fs::path> steps;
  for (const fs::path& step : folder.relative_path()) {
    if (step != "..") steps.push_back(step);
  }
  constexpr size_t kMostSteps = 32;
  for (size_t count = std::min(steps.size(), kMostSteps) + 1; count-- > 0;) {
    fs::path path = root;
    for (const fs::path& step : std::span(steps).last(count)) path /= step;
    if (io::id_at(path)) found.push_back(std::move(path));
  }
}

void add_if_new(const fs::path& path, std::vector<fs::path>& found) {
  const auto is_same = [&](const fs::path& other) { return io::is_same_file(path, other); };
  if (io::id_at(path) && std::ranges::none_of(found, is_same)) found.push_back(path);
}

fs::path folder_of_deno() {
  const char* folder = std::getenv("DENO_DIR");
  return folder ? folder : io::cache_home() / "deno";
}

// PowerShell's redirections write UTF-16.
std::string from_utf16(std::string_view bytes, const std::string& name) {
  const size_t low = bytes.starts_with('\xff') ? 0 : 1;
  std::u16string units;
  for (size_t at = 2; at + 1 < bytes.size(); at += 2)
    units += static_cast<char16_t>(static_cast<u8>(bytes[at + low]) |
                                   (static_cast<u8>(bytes[at + 1 - low]) << 8));
  try {
    return fs::path(units).string();
  } catch (const fs::filesystem_error&) {
    throw Error(name, "its UTF-16 is damaged");
  }
}

}  // namespace

FileFinder::FileFinder(const Options& options, std::span<const fs::path> input_folders,
                       const io::Trust& trust)
    : uses_source_maps_(options.uses_source_maps), trust_(trust) {
  for (const fs::path& folder : options.folders)
    named_folders_.push_back(io::folder_to_search(folder));
  for (const fs::path& folder : input_folders) {
    std::error_code ignored;
    if (fs::is_directory(folder, ignored)) add_if_new(io::folder_to_search(folder), input_folders_);
  }
}

std::vector<fs::path> FileFinder::folders_for(const fs::path& recorded) const {
  const fs::path folder = recorded.lexically_normal().parent_path();
  std::vector<fs::path> folders;
  for (const fs::path& root : named_folders_) add_folders_under(root, folder, folders);
  if (trust_.use_recorded_paths && folder.is_absolute()) folders.push_back(folder);
  for (const fs::path& root : input_folders_) add_folders_under(root, folder, folders);
  return folders;
}

std::vector<fs::path> FileFinder::find(const fs::path& recorded,
                                       std::span<const std::string_view> endings) const {
  std::vector<fs::path> found;
  for (const fs::path& folder : folders_for(recorded)) {
    const fs::path path = folder / recorded.filename();
    add_if_new(path, found);
    for (const std::string_view ending : endings) add_if_new(fs::path(path) += ending, found);
  }
  return found;
}

std::vector<fs::path> FileFinder::find_in_any_case(const fs::path& recorded) const {
  const std::string name = lower_case(recorded.filename().string());
  std::vector<fs::path> found;
  for (const fs::path& folder : folders_for(recorded)) {
    if (access((folder / ".").c_str(), R_OK) != 0) continue;
    std::vector<fs::path> entries = io::entries_of(folder);
    std::ranges::sort(entries);
    for (const fs::path& entry : entries) {
      if (lower_case(entry.filename().string()) == name) add_if_new(entry, found);
    }
  }
  return found;
}

std::vector<fs::path> FileFinder::find_transpiled(const fs::path& recorded) const {
  const std::string ending = recorded.extension();
  if (!ending.ends_with("ts") && !ending.ends_with("sx")) return {};
  const fs::path emitted = recorded.lexically_normal() += ".js";
  std::vector<fs::path> found = find(emitted);
  if (trust_.use_recorded_paths)
    add_if_new(folder_of_deno() / "gen/file" / emitted.relative_path(), found);
  return found;
}

io::File FileFinder::open(const fs::path& path) const {
  std::optional<io::File> file = io::open_untrusted(path, trust_);
  if (!file) throw Error(path.string(), "it is gone");
  return std::move(*file);
}

bool is_plain_text(const io::File& file) {
  const Buffer start = file.read_up_to(0, kPageSize);
  return file.size() <= limits::kSourceSize && !io::Decompressor::for_file(file.name(), start) &&
         !is_utf16(as_text(start)) && !as_text(start).starts_with(kByteOrderMark);
}

std::string read_text(const io::File& file) {
  // Files of /proc claim to be empty, and some never end or lose what is read from them.
  if (file.size() == 0) return {};
  std::string text = io::read_plain(file, limits::kSourceSize);
  if (is_utf16(text)) return from_utf16(text, file.name());
  if (text.starts_with(kByteOrderMark)) text.erase(0, kByteOrderMark.size());
  return text;
}

}  // namespace jitinject::debuginfo
