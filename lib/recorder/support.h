// Turns on the JIT support of whichever runtimes a command may start, as jit/runtimes.cc says.
#pragma once

#include "jit/runtimes.h"
#include "recorder/child_process.h"

namespace jitinject::recorder {

struct Workload {
  Words command;
  Variables variables;  // only those that we change
  bool needs_user_stacks = false;
};

// It runs some runtimes for a moment, to see whether they know a switch.
Workload with_jit_support(Words command);

}  // namespace jitinject::recorder
