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
    u64 start = 0;  // as an offset into the file
  };
  Symbol symbol_at(u64 offset) const;
  std::vector<dwarf::SourcePlace> places_at(u64 offset);

  // Only the functions that it exports have names.
  bool is_stripped() const { return is_stripped_; }
  bool lacks_dwz_file() const { return empty_dwz_file_.has_value(); }

 private:
  std::vector<elf::Symbol> full_symbols(const elf::Reader& binary);
  void open_lines();
  void set_dwz_file(Dwarf* dwarf, const elf::Reader& owner);

  Dso& file_;
  std::optional<elf::Reader> mini_debug_info_;
  bool is_stripped_ = false;
  SymbolTable symbols_;
  SymbolTable stubs_;
  std::optional<elf::Reader> empty_dwz_file_;
  std::shared_ptr<Dwarf> dwz_;
  std::unique_ptr<dwarf::LineReader> lines_;
};

}  // namespace jitinject::dso
