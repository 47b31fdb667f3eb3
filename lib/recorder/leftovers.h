#pragma once

#include <filesystem>
#include <set>

#include "recording/recording.h"

namespace jitinject::recorder {

struct Leftovers {
  std::set<std::filesystem::path> of_ended;
  std::set<std::filesystem::path> of_running;  // which may yet be attached to
};

// The dumps, maps and logs that JIT support made `program` and its descendants write since `start`.
Leftovers find_leftovers(const recording::Recording& recording, pid_t program, io::FileTime start);

// Also removes a folder that LLVM made for it alone.
void remove_leftover(const std::filesystem::path& path);

}  // namespace jitinject::recorder
