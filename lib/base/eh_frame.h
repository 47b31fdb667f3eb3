#pragma once

#include "base/bytes.h"

namespace jitinject {

// The .eh_frame section that a JIT gives for a function.
struct EhFrame {
  Bytes bytes;
  u64 address = 0;         // that its relative pointers assume it has
  bool is_shared = false;  // It describes other functions too.
};

}  // namespace jitinject
