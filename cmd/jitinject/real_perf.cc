#include "real_perf.h"

#include <unistd.h>

#include <algorithm>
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

}  // namespace

std::optional<std::string> find_real_perf() {
  // Those after us first: one before us may be the wrapper that called us.
  std::vector<std::string> paths = io::programs_on_path("perf");
  std::ranges::rotate(paths, std::ranges::find_if(paths, is_us));
  for (const std::string& path : paths) {
    if (!is_us(path) && !is_jitinject(path)) return path;
  }
  return std::nullopt;
}

void execute_real_perf(char** argv) {
  if (std::optional<std::string> path = find_real_perf()) {
    argv[0] = path->data();
    execv(path->c_str(), argv);
    throw Error::from_errno(*path, "run");
  }
  throw Error("perf",
              "this link only handles `perf inject --jit`, and there is no other perf on PATH");
}

}  // namespace jitinject::cli
