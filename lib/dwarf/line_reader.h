#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "base/bytes.h"

struct Dwarf;

namespace jitinject::dwarf {

struct SourcePlace {
  std::string_view function;  // mangled, if it has such a name
  std::string_view file;
  u32 line = 0;
};

// Source lines and inlined calls, from the debug information of an ELF file that outlives this.
class LineReader {
 public:
  // `lines` is the .debug_line that `dwarf` reads, which this changes. What is described below
  // `first_code` was discarded by the linker.
  LineReader(std::shared_ptr<Dwarf> dwarf, MutableBytes lines, u64 first_code);
  LineReader(const LineReader&) = delete;
  LineReader& operator=(const LineReader&) = delete;
  ~LineReader();

  // The innermost inlined function first. Empty if nothing describes the address. The views last
  // as long as this does.
  std::vector<SourcePlace> places_at(u64 address);

 private:
  struct Index;
  std::unique_ptr<Index> index_;
};

}  // namespace jitinject::dwarf
