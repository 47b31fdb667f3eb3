// Debug data in the form in which the folders that read it and write it pass it on.
#pragma once

#include "base/bytes.h"

namespace jitinject {

// The .eh_frame section that a JIT gives for a function.
struct EhFrame {
  Bytes bytes;
  u64 address = 0;         // that its relative pointers assume it has
  bool is_shared = false;  // It describes other functions too.
};

// What stands for an empty name. perf skips a symbol without one, and an empty file name would end
// a line table's list of files.
constexpr std::string_view kNoSymbolName = "<unnamed>";
constexpr std::string_view kNoFileName = "??";

// A place in a program's source. What is not known is empty or 0.
struct SourcePosition {
  std::string_view function;  // mangled, if it has such a name
  std::string_view file;
  u32 line = 0;
};

// A function's code from `offset` up to the next row's comes from this line.
struct SourceLine {
  u32 offset = 0;
  u32 line = 0;
  std::string_view file;
};

}  // namespace jitinject
