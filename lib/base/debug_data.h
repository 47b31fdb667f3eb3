// Debug data in the form in which the folders that read it and write it pass it on.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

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

// A JIT function as its source declares it. Lines and columns count from 1, and 0 is unknown.
struct Declaration {
  std::string name;
  std::string file;
  u32 line = 0;
  u32 column = 0;
  bool is_third_party = false;  // A source map says so.
  std::string linkage_name;     // mangled, if the language has such names
};

// A place in a program's source. What is not known is empty or 0.
struct SourcePosition {
  std::string_view function;  // mangled, if it has such a name
  std::string_view file;
  u32 line = 0;
  // Of a JIT function that was inlined, or whose symbol is not in the source's terms.
  const Declaration* declaration = nullptr;
};

// A function's code from `offset` up to the next row's comes from this line.
struct SourceLine {
  u32 offset = 0;
  u32 line = 0;
  std::string_view file;
  u32 column = 0;
  u32 call = 0;  // the number of the InlinedCall that it is in, or 0 for the compiled function
};

struct InlinedCall {
  const Declaration* function = nullptr;
  u32 caller = 0;  // numbered as in SourceLine, and lower than its own number
  // These are the place of the call.
  std::string_view file;
  u32 line = 0;
  u32 column = 0;
};

// For each address of one JIT function, a chain of function, file, line and column.
struct DebugInfo {
  std::string_view symbol;                   // empty unless a better one is known than the dump has
  std::string_view name;                     // in the source; empty if only the symbol is known
  const Declaration* declaration = nullptr;  // null if the symbol says all that is known
  std::vector<InlinedCall> calls;            // numbered from 1
  std::vector<SourceLine> rows;              // by rising offset; from 0 on, with a declaration

  // Null for code before the first row.
  const SourceLine* row_at(u64 offset) const {
    const auto later = std::ranges::upper_bound(rows, offset, {}, &SourceLine::offset);
    return later == rows.begin() ? nullptr : &later[-1];
  }
};

}  // namespace jitinject
