// A linker that discards a function, as with --gc-sections, keeps its lines and moves them to
// address 0, from where they can reach over live code. libdw sorts all of a unit's rows into one
// list, in which the two can no longer be told apart.
#pragma once

#include "base/bytes.h"

namespace jitinject::dwarf {

// Moves each sequence that starts below `first_code` far above all code. `section` is a .debug_line
// (DWARF 5, section 6.2) that libdw has not been given yet.
void move_discarded_sequences(MutableBytes section, u64 first_code);

}  // namespace jitinject::dwarf
