#include "io/paths.h"

#include <unistd.h>

#include <cstdlib>
#include <sstream>

#include "base/error.h"
#include "base/exhaustion.h"
#include "base/text.h"

namespace jitinject::io {
namespace {

namespace fs = std::filesystem;

bool is_descriptor_link(const fs::path& path) {
  // By name too, for a root without /proc.
  const fs::path folder = folder_of(path);
  return folder == "/proc/self/fd" || folder == "/dev/fd" || is_same_file(folder, "/proc/self/fd");
}

}  // namespace

fs::path folder_of(const fs::path& path) {
  const fs::path folder = (path.has_filename() ? path : path.parent_path()).parent_path();
  return folder.empty() ? "." : folder;
}

fs::path folder_to_search(const fs::path& folder) {
  // /proc/PID/root is a link that must stay.
  std::error_code error;
  const bool is_in_proc = folder.string().starts_with("/proc/");
  fs::path real = is_in_proc ? folder : fs::canonical(folder, error);
  if (error) throw Error(folder.string(), "cannot search: " + error.message());
  if (!fs::is_directory(real, error)) throw Error(folder.string(), "not a folder");
  return real;
}

std::vector<fs::path> entries_of(const fs::path& folder) {
  std::error_code error;
  const fs::directory_iterator entries(folder, error);
  throw_if_exhausted(error.value());
  if (error) throw Error(folder.string(), "cannot list: " + error.message());
  return {fs::begin(entries), fs::end(entries)};
}

void make_folders(const fs::path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) throw Error(folder.string(), "cannot create: " + error.message());
}

fs::path make_unique_folder(const fs::path& in, std::string_view prefix) {
  std::string name = (in / prefix).string() + "XXXXXX";
  if (!mkdtemp(name.data())) throw Error::from_errno(in.string(), "create a folder there");
  return name;
}

fs::path temporary_folder() {
  const char* variable = std::getenv("TMPDIR");
  return variable && *variable ? variable : "/tmp";
}

std::filesystem::path cache_home() {
  if (const char* cache = std::getenv("XDG_CACHE_HOME"); cache && *cache) return cache;
  const char* home = std::getenv("HOME");
  return std::filesystem::path(home ? home : "/") / ".cache";
}

bool is_program(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::is_regular_file(path, ignored) && access(path.c_str(), X_OK) == 0;
}

std::vector<std::string> programs_on_path(const std::string& name) {
  const char* variable = std::getenv("PATH");
  std::istringstream folders(variable ? variable : "/usr/bin:/bin");
  std::vector<std::string> paths;
  for (std::string folder; std::getline(folders, folder, ':');) {
    const std::string path = (folder.empty() ? "." : folder) + '/' + name;
    if (is_program(path)) paths.push_back(path);
  }
  return paths;
}

std::optional<FileId> id_at(const fs::path& path) {
  struct stat status{};
  return stat(path.c_str(), &status) == 0 ? std::optional(FileId::of(status)) : std::nullopt;
}

bool is_same_file(const fs::path& a, const fs::path& b) {
  const std::optional<FileId> id = id_at(a);
  return id && id == id_at(b);
}

fs::path end_of_links(fs::path path) {
  constexpr int kMostLinks = 40;  // as in the kernel
  std::error_code error;
  for (int links = 0; links < kMostLinks; ++links) {
    const fs::path target = fs::read_symlink(path, error);
    if (error || is_descriptor_link(path)) break;
    path = folder_of(path) / target;
  }
  return path;
}

std::optional<int> descriptor_named(const fs::path& path) {
  const fs::path end = end_of_links(path);
  const std::optional<int> number = parse_number<int>(end.filename().string());
  return number && is_descriptor_link(end) ? number : std::nullopt;
}

}  // namespace jitinject::io
