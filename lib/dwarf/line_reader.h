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

struct Places {
  std::vector<SourcePlace> chain;  // innermost first; empty if nothing describes the address
  const char* damage = nullptr;    // why the chain may lack something that the file describes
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

 private:
  struct Index;
  std::unique_ptr<Index> index_;
};

}  // namespace jitinject::dwarf
