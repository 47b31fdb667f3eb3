// What a JIT gives with a function's code, as jitdump/ reads it and dwarf/ writes it.
#pragma once

#include "base/bytes.h"

namespace jitinject {

// The .eh_frame section that a JIT gives for a function.
struct EhFrame {
  Bytes bytes;
  u64 address = 0;         // that its relative pointers assume it has
  bool is_shared = false;  // It describes other functions too.
};

// A function's code from `offset` up to the next row's comes from this line.
struct SourceLine {
  u32 offset = 0;
  u32 line = 0;
  std::string_view file;
};

}  // namespace jitinject
