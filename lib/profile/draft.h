#pragma once

#include "profile/records.h"
#include "profile/stack_tally.h"

namespace jitinject::profile {

// The stacks of one recording or export, before any is selected. A code has only its facts, and a
// function, which is one that was inlined, has only its symbol for a name. Records may repeat.
struct Draft : Records {
  Draft() { files.append({}); }

  StackTally stacks;
  u64 position_limit = 0;  // above the positions of all stacks
};

}  // namespace jitinject::profile
