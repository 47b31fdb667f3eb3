// Finds where a function's instructions start. It reads no more of them than their lengths.
#pragma once

#include <optional>
#include <vector>

#include "base/cursor.h"

namespace jitinject::wasm {

// A value type, a reference type or a block type.
void skip_type(Cursor& cursor);

// For each offset in the body, and for its end, whether a compiler may give that as a position. Any
// offset among the locals is one. Nothing if the body has an instruction that we do not know.
std::optional<std::vector<bool>> find_instructions(Bytes body);

}  // namespace jitinject::wasm
