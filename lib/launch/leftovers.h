// The files that runtimes wrote only because of our settings. The preloaded library is the proof of
// that: a name or a pid is none, since either can be another program's.
#pragma once

#include <filesystem>
#include <vector>

#include "launch/process_tree.h"
#include "launch/support.h"
#include "session/session.h"

namespace jitinject::launch {

struct Leftover {
  enum State : u8 {
    kSpent,   // The outputs have all that the recording needs of it.
    kUnread,  // They lack names that it may have.
    kInUse,   // by a process that has outlived the command
  };

  std::filesystem::path path;
  State state = kSpent;
};

// Without a `session`, none was read.
std::vector<Leftover> find_leftovers(const std::filesystem::path& run_folder,
                                     const Workload& workload,
                                     const std::vector<Descendant>& survivors,
                                     const session::Session* session);

// Also removes a folder that LLVM made for it alone.
void remove_leftover(const std::filesystem::path& path);

}  // namespace jitinject::launch
