#pragma once

#include "dwarf/line_reader.h"
#include "native/file.h"
#include "symbols/symbol_table.h"

namespace jitinject::symbols {

// The names in one native file and its debug file. Hold the file's mutex to use it.
class NativeNames {
 public:
  explicit NativeNames(native::File& file);

  struct Symbol {
    std::string_view name;  // mangled; empty if there is none
    bool is_stub = false;
  };
  Symbol symbol_at(u64 offset) const;
  std::vector<dwarf::SourcePlace> places_at(u64 offset);

 private:
  native::File& file_;
  SymbolTable symbols_;
  SymbolTable stubs_;
  std::unique_ptr<dwarf::LineReader> lines_;
};

}  // namespace jitinject::symbols
