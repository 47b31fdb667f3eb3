// Reads the .eh_frame that a JIT gives for one function into a form that holds no address, so
// that it can be written out again for the function's new place.
#pragma once

#include <vector>

#include "base/range.h"

namespace jitinject::dwarf {

// A CIE. Personality routines and exception tables are left out: they point outside the code.
struct CommonRules {
  u64 code_alignment = 0;
  i64 data_alignment = 0;
  u64 return_register = 0;
  bool is_signal_frame = false;
  Buffer instructions;

  bool operator==(const CommonRules&) const = default;
};

// An FDE.
struct FrameRules {
  CommonRules common;
  Range code;  // offsets into the function
  Buffer instructions;
};

// `eh_frame` was made to follow `code` at the next multiple of 8 bytes. Entries that are damaged,
// overlap, or describe other code are left out. The result is in address order.
std::vector<FrameRules> read_frame_rules(Bytes eh_frame, Range code, size_t word_size);

}  // namespace jitinject::dwarf
