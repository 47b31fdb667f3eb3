// V8's rows have the line and column of the innermost function, but not that function. Nor is their
// file to be trusted: node 20 gives that of the compiled function, and node 26 that of the row
// before.
#pragma once

#include <functional>

#include "debuginfo/v8_index.h"

namespace jitinject::debuginfo {

// The text of a script of the index. Null if it is not at hand.
using TextOfScript = std::function<const SourceText*(u32 script)>;

// For each row of an optimised function, the function that its position is in: the compiled one, or
// one that was inlined there. Nothing where that cannot be told.
std::vector<std::optional<FunctionKey>> find_owners(const V8Index& index, FunctionKey compiled,
                                                    std::span<const SourceLine> rows,
                                                    const TextOfScript& text_of);

}  // namespace jitinject::debuginfo
