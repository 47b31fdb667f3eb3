#pragma once

#include "dso/dso.h"
#include "dso/symbol_table.h"
#include "dwarf/line_reader.h"

namespace jitinject::dso {

// The names in one native file and its debug file. Hold the file's mutex to use it.
class DsoSymbols {
 public:
  explicit DsoSymbols(Dso& file);

  struct Symbol {
    std::string_view name;  // mangled; empty if there is none
    bool is_stub = false;
  };
  Symbol symbol_at(u64 offset) const;
  std::vector<dwarf::SourcePlace> places_at(u64 offset);

 private:
  Dso& file_;
  SymbolTable symbols_;
  SymbolTable stubs_;
  std::unique_ptr<dwarf::LineReader> lines_;
};

}  // namespace jitinject::dso
