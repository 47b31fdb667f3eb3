#pragma once

#include <string_view>

#include "base/bytes.h"

namespace jitinject {

// A function's code from `offset` up to the next row's comes from this line.
struct SourceLine {
  u32 offset = 0;
  u32 line = 0;
  std::string_view file;
};

}  // namespace jitinject
