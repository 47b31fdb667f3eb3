#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "base/debug_data.h"
#include "base/range.h"

struct Dwarf;

namespace jitinject::dwarf {

struct Places {
  std::vector<SourcePosition> chain;  // innermost first; empty if nothing describes the address
  const char* damage = nullptr;       // why the chain may lack something that the file describes
  bool has_declarations = false;      // The file is an image that can have those.
};

// Source lines and inlined calls, from the debug information of an ELF file that outlives this.
class LineReader {
 public:
  // What is described below `first_code` was discarded by the linker: see discarded_lines.h.
  LineReader(std::shared_ptr<Dwarf> dwarf, u64 first_code);
  LineReader(const LineReader&) = delete;
  LineReader& operator=(const LineReader&) = delete;
  ~LineReader();

  // The views last as long as this does.
  Places places_at(u64 address);
  // The file of the first row within this code. Empty if it has no row.
  std::string_view first_file_in(Range code);

 private:
  struct Index;
  std::unique_ptr<Index> index_;
};

}  // namespace jitinject::dwarf
