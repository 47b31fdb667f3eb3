#include "real_perf.h"

#include <unistd.h>

#include <algorithm>
#include <sstream>
#include <vector>

#include "base/error.h"
#include "elf/reader.h"
#include "io/paths.h"

namespace jitinject::cli {
namespace {

// Lets one installation know another, under any name, so that two never call each other.
[[gnu::section(".jitinject"), gnu::used, gnu::retain]] constexpr char kSignature = 1;

bool is_jitinject(const std::string& path) {
  if (access(path.c_str(), R_OK) != 0) return false;
  const std::optional<elf::Reader> elf = elf::Reader::open(io::File::open(path).descriptor());
  return elf && !elf->section(".jitinject").empty();
}

bool is_us(const std::string& path) { return io::is_same_file(path, "/proc/self/exe"); }

std::vector<std::string> perfs_on_path() {
  const char* variable = std::getenv("PATH");
  std::istringstream folders(variable ? variable : "/usr/bin:/bin");
  std::vector<std::string> paths;
  for (std::string folder; std::getline(folders, folder, ':');) {
    const std::string path = (folder.empty() ? "." : folder) + "/perf";
    std::error_code ignored;
    if (std::filesystem::is_regular_file(path, ignored) && access(path.c_str(), X_OK) == 0)
      paths.push_back(path);
  }
  return paths;
}

}  // namespace

void execute_real_perf(char** argv) {
  // Those after us first: one before us may be the wrapper that called us.
  std::vector<std::string> paths = perfs_on_path();
  std::ranges::rotate(paths, std::ranges::find_if(paths, is_us));
  for (std::string& path : paths) {
    if (is_us(path) || is_jitinject(path)) continue;
    argv[0] = path.data();
    execv(path.c_str(), argv);
    throw Error::from_errno(path, "run");
  }
  throw Error("perf",
              "this link only handles `perf inject --jit`, and there is no other perf on PATH");
}

}  // namespace jitinject::cli
