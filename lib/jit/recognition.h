// Knows the runtimes of a recorded process by the files that it has mapped.
#pragma once

#include "model/processes.h"
#include "runtimes/runtimes.h"

namespace jitinject::jit {

// All that it has mapped itself, in the order of runtimes::all(). Thread names are not used,
// because programs change them.
std::vector<const runtimes::Runtime*> recognise_runtimes(const model::Processes& processes,
                                                         model::ProcessId process);

// Whether it is a CPython that can describe its functions. Those are trampolines, which call the
// interpreter, and so are seen in call chains but are hardly ever sampled themselves.
bool may_have_trampolines(const model::Processes& processes, model::ProcessId process);

}  // namespace jitinject::jit
