#pragma once

#include "dwarf/eh_frame_reader.h"
#include "unwind/rule.h"

namespace jitinject::unwind {

// What Rule::reduce() makes of libdw's row for this place in the code, which the FDE covers.
// libdw needs an ELF file for each function, and that takes far longer. Nothing if it takes more
// than the few instructions in common use. A test holds the two to the same answers.
std::optional<Rule> quick_rule(const dwarf::Fde& fde, u64 offset, const Machine& machine);

}  // namespace jitinject::unwind
