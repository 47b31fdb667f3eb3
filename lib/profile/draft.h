#pragma once

#include "base/debug_data.h"
#include "profile/records.h"
#include "profile/stack_tally.h"

namespace jitinject::profile {

// The stacks of one recording or export, before any is selected. A code has only its facts. A
// function is a JIT function that debug info declares, whose signature may be its mangled name. Or
// else it is an inlined native one, which has only its symbol for a name. Records may repeat.
struct Draft : Records {
  Draft() { files.append({}); }

  // Leaves JIT code only what its symbols say. Returns whether it had more.
  bool reduce_to_compiled();

  StackTally stacks;
  u64 position_limit = 0;  // above the positions of all stacks
};

Function function_declared_as(const Declaration& declaration);

}  // namespace jitinject::profile
