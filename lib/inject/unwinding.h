// The pass before all others under --unwind. It gives the recording that perf would have made if
// all code had frame pointers, which is then injected like any other.
#pragma once

#include "inject/inject.h"

namespace jitinject::inject {

// Replaces the outcome's session. Throws for a machine whose stacks cannot be unwound.
void replace_stacks_by_chains(Outcome& outcome, Passes& passes);

}  // namespace jitinject::inject
