#include "jit/file_locator.h"

#include <unistd.h>

#include <algorithm>
#include <array>

#include "base/text.h"
#include "io/paths.h"

namespace jitinject::jit {
namespace {

namespace fs = std::filesystem;

constexpr std::array<std::string_view, 4> kEndings{"", ".zst", ".gz", ".xz"};
// We do not read these, but finding them lets the message say so.
constexpr std::array<std::string_view, 3> kOtherEndings{".bz2", ".lz4", ".zip"};
constexpr size_t kMaxKeptFolders = 8;

void list_into(const fs::path& folder, std::vector<fs::path>& paths) {
  if (access(folder.c_str(), R_OK) != 0) return;  // Its files may still open by name.
  const auto first = static_cast<ptrdiff_t>(paths.size());
  for (const fs::path& path : io::entries_of(folder)) {
    const std::string name = lower_case(path.filename().string());
    if (name.starts_with("jit-") || name.starts_with("perf-")) paths.push_back(path);
  }
  std::sort(paths.begin() + first, paths.end());
}

}  // namespace

std::string plain_name(const fs::path& path) {
  const fs::path name = lower_case(path.filename().string());
  const std::string ending = name.extension();
  const bool is_added =
      std::ranges::count(kEndings, ending) || std::ranges::count(kOtherEndings, ending);
  return is_added ? name.stem() : name;
}

FileLocator::FileLocator(const Recording& recording, const SourceOptions& options,
                         const io::Trust& trust)
    : trust_(trust.for_owner(recording.input().owner)) {
  std::vector<fs::path> given = options.folders;
  std::ranges::copy(recording.input().folders, std::back_inserter(given));
  for (const fs::path& folder : given) {
    const fs::path real = io::folder_to_search(folder);
    if (!std::ranges::count(folders_, real)) folders_.push_back(real);
  }
}

void FileLocator::reuse(std::span<const Source> earlier) {
  for (const Source& source : earlier) {
    if (source.file && !source.file->has_changed())
      opened_[{source.file->id(), source.kind}] = source.file;
  }
}

// In each folder the bare name, then below it the last folders of the recorded path: a copied
// tree keeps those, as with the JVM's .debug/jit/java-jit-XXX/jit-PID.dump.
std::vector<fs::path> FileLocator::places_for(const fs::path& recorded) const {
  const fs::path normal = recorded.lexically_normal().relative_path();
  std::vector<fs::path> tails;
  for (auto part = normal.end(); part != normal.begin() && tails.size() <= kMaxKeptFolders;) {
    if (*--part == "..") break;
    tails.push_back(tails.empty() ? *part : *part / tails.back());
  }
  std::vector<fs::path> places;
  for (const fs::path& folder : folders_) {
    for (const fs::path& tail : tails) places.push_back(folder / tail);
  }
  if (trust_.use_recorded_paths && recorded.is_absolute()) places.push_back(recorded);
  return places;
}

std::vector<std::shared_ptr<JitFile>> FileLocator::find(const fs::path& recorded, Source& source,
                                                        Want want) {
  source.searched.assign(folders_.begin(), folders_.end());
  if (trust_.use_recorded_paths && !std::ranges::count(folders_, recorded.parent_path())) {
    source.searched.push_back(recorded.parent_path());
  }

  std::vector<std::shared_ptr<JitFile>> files;
  const auto consider = [&](const fs::path& path) {
    if (want == Want::kFirst && !files.empty()) return;
    const std::shared_ptr<JitFile> file = try_path(path, source);
    if (file && !std::ranges::count(files, file)) files.push_back(file);
  };
  std::ranges::for_each(places_for(recorded), consider);
  if (files.empty()) {
    for (const fs::path& path : listed_as(plain_name(recorded))) consider(path);
  }
  return files;
}

std::shared_ptr<JitFile> FileLocator::try_path(const fs::path& path, Source& source) {
  for (const std::string_view ending : kEndings) {
    try {
      if (std::optional<io::File> file = io::open_untrusted(fs::path(path) += ending, trust_)) {
        return adopt(std::move(*file), source.kind);
      }
    } catch (const Error& problem) {
      if (!source.problem) source.problem = problem;
    }
  }
  return nullptr;
}

std::shared_ptr<JitFile> FileLocator::open_named(const std::string& path, SourceKind kind) {
  return adopt(io::File::open(path), kind);
}

std::shared_ptr<JitFile> FileLocator::adopt(io::File file, SourceKind kind) {
  std::shared_ptr<JitFile>& known = opened_[{io::FileId::of(file.status()), kind}];
  if (!known) known = std::make_shared<JitFile>(std::move(file), kind);
  return known;
}

const std::vector<fs::path>& FileLocator::listed_as(const std::string& name) {
  if (by_plain_name_.empty()) {
    for (const fs::path& path : listing()) by_plain_name_[plain_name(path)].push_back(path);
  }
  return by_plain_name_[name];
}

const std::vector<fs::path>& FileLocator::listing() {
  if (!listing_) {
    listing_.emplace();
    for (const fs::path& folder : folders_) list_into(folder, *listing_);
  }
  return *listing_;
}

}  // namespace jitinject::jit
