// Many of V8's builtins and all its bytecode handlers make no frame, and have no unwind data. The
// frame pointer is then still their caller's, so following it would skip that caller. Its address
// is the top word of the stack. But a builtin that has made a frame may have a stale address there.
#pragma once

#include "dwarf/expression.h"
#include "unwind/rule.h"

namespace jitinject::unwind {

// The rule for a running instruction without unwind data. `before` is the code that leads up to it,
// from a place that is aligned as a builtin is, or empty if that is not known.
Rule rule_for_builtin(Bytes before, const Machine& machine);

// For a Rule::kMayBeFrameless. False if the stack shows that the code has made a frame.
bool could_be_frameless(const Rule& rule, const dwarf::UserStack& stack, u64 sp, u64 fp);

// Returns from code that has pushed nothing.
constexpr Rule kFramelessRule{.kind = Rule::kFromSp, .return_offset = -8, .cfa_offset = 8};

}  // namespace jitinject::unwind
