// CPython gives each Python function a trampoline that calls the interpreter. A perf map has
// neither its code nor its unwind data, but the code is always the same, and its size tells which
// it is.
#pragma once

#include <optional>
#include <string_view>

#include "unwind/rule.h"

namespace jitinject::unwind {

// For a function of a perf map. `offset.ip` is an offset into it.
std::optional<Rule> trampoline_rule(std::string_view name, u64 size, CodeAddress offset,
                                    const Machine& machine);

}  // namespace jitinject::unwind
