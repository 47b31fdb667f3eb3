// `record` holds a lock on a file beside the copy of the agent that it provides. The kernel gives
// that up when `record` ends, however it does. A copy that the user has installed has no such file.
#pragma once

#include "agent/dump_file.h"

namespace jitinject::agent {

class EndOfRecording {
 public:
  // Opens the file, if there is one.
  bool has_come();
  // A thread of ours waits for it, so that an idle JVM lets go of the dump too.
  void turn_off_then(DumpFile& file);

 private:
  static void* wait(void* self);

  int lock_ = -1;
  DumpFile* dump_ = nullptr;
};

}  // namespace jitinject::agent
