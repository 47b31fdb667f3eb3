// The kernel records a wait when it begins. So a thread that was blocked before `record -p`
// attached, as in a hang, has no sample, and may have no record at all. `record` looks such threads
// up in /proc, and adds a word about them to the command line in the recording.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/range.h"
#include "perfdata/header.h"

namespace jitinject::recording {

struct BlockedThread {
  u32 pid = 0;
  u32 tid = 0;
  char state = 'S';             // as in /proc/PID/stat
  std::string kernel_function;  // as in /proc/PID/wchan; empty if the kernel does not tell
};

struct BlockedThreads {
  Range times;  // of the recording. The threads were blocked at its start.
  std::vector<BlockedThread> threads;
};

// The recording is one that `record` made.
void add_to_command_line(const BlockedThreads& blocked, perfdata::Header& header);
// Nothing if the recording has no such word.
std::optional<BlockedThreads> blocked_threads_in(const perfdata::Header& header);

}  // namespace jitinject::recording
