// The live processes below this one, as /proc shows them.
#pragma once

#include <unistd.h>

#include <set>
#include <string>
#include <vector>

#include "base/range.h"
#include "io/file.h"

namespace jitinject::launch {

struct Descendant {
  pid_t pid = 0;
  pid_t group = 0;
  std::string name;
  u64 ignored_signals = 0;

  bool ignores(int signal) const { return (ignored_signals >> (signal - 1)) & 1; }
};

// Without those in `except`, and all below them. None if /proc is of another pid namespace.
std::vector<Descendant> descendants(const std::set<pid_t>& except, pid_t ancestor = getpid());

// A line of /proc/PID/maps.
struct Region {
  Range addresses;
  std::string permissions;  // such as r-xp
  std::string path;         // empty unless it is of a file
};
// None if the process has ended, or is not ours to look at.
std::vector<Region> regions_of(pid_t pid);

std::set<io::FileId> files_open_in(pid_t pid);

// False in a pid namespace that has not mounted a /proc of its own.
bool proc_has_our_pids();

}  // namespace jitinject::launch
