// The pass before all others under --unwind. It gives the recording that perf would have made if
// all code had frame pointers, which is then injected like any other.
#pragma once

#include "inject/analysis.h"
#include "inject/options.h"

namespace jitinject::inject {

// Replaces the recording, and its code's index. Throws for a machine that is not supported.
void replace_stacks_by_chains(Analysis& analysis, const Options& options, Passes& passes);

// Only finds out how the walks would end, where they are possible.
void try_unwinding(Analysis& analysis, const Options& options, Passes& passes);

}  // namespace jitinject::inject
