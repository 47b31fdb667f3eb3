// The 32-bit length that starts each unit of a debug section.
#pragma once

#include "base/append.h"

namespace jitinject::dwarf {

// Returns what close_length() takes.
inline size_t open_length(Buffer& out) {
  append<u32>(out, 0);
  return out.size();
}

inline void close_length(Buffer& out, size_t start) {
  store<u32>(&out[start - sizeof(u32)], out.size() - start);
}

}  // namespace jitinject::dwarf
