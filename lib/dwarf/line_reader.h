#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "base/debug_data.h"
#include "base/range.h"

struct Dwarf;

namespace jitinject::dwarf {

// What a LineReader needs. Variables' locations, types, macros and indexes say nothing of lines or
// calls.
constexpr auto kLineSections = std::to_array<std::string_view>(
    {".debug_abbrev", ".debug_addr", ".debug_info", ".debug_line", ".debug_line_str",
     ".debug_ranges", ".debug_rnglists", ".debug_str", ".debug_str_offsets", ".gnu_debugaltlink"});

// The rows' offsets count from the start of `code`.
struct FunctionLines {
  Range code;
  DebugInfo info;
};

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
  // All that is known of the function there, for a caller that needs most of its addresses. It has
  // a declaration, and a row at its start.
  std::optional<FunctionLines> function_at(u64 address);
  // For code that has no entry, as with -gline-tables-only if nothing was inlined into it. Nothing
  // unless it has a row at its start, or is one of its unit's ranges.
  std::optional<FunctionLines> lines_in(Range code);
  // The file of the first row within this code. Empty if it has no row.
  std::string_view first_file_in(Range code);

 private:
  struct Index;
  std::unique_ptr<Index> index_;
};

}  // namespace jitinject::dwarf
