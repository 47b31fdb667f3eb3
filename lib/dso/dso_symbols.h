#pragma once

#include <span>

#include "dso/dso.h"
#include "dso/dso_lines.h"
#include "dso/symbol_table.h"

namespace jitinject::dso {

class Neighbourhood;
class Plt;

// The names in one native file and its debug file. Hold the file's mutex to use it.
class DsoSymbols {
 public:
  explicit DsoSymbols(Dso& file) : file_(file) {}

  // Reads what symbol_at() needs for these offsets. The first call reads little else, and a second
  // reads all, so that many recordings do not each read the file.
  void prepare_for(std::span<const u64> offsets);
  void prepare_for_all();

  struct Symbol {
    std::string_view name;  // mangled; empty if there is none
    bool is_stub = false;
    u64 start = 0;  // as an offset into the file
    u64 size = 0;
  };
  Symbol symbol_at(u64 offset) const;
  dwarf::Places places_at(u64 offset);
  // The file of the symbol's first source line, which need not be at its first byte.
  std::string_view first_file_of(const Symbol& symbol);
  // Empty if the file does not have it all.
  Bytes code_of(const Symbol& symbol);

  // Only the functions that it exports have names. Ask after preparing.
  bool is_stripped() const { return is_stripped_; }
  bool lacks_dwz_file() const { return lines_ && lines_->lacks_dwz_file(); }

 private:
  enum class Prepared : u8 { kNothing, kSome, kAll };

  // Those of the fullest table there is, and then the exported ones.
  template <class VisitFull, class VisitExported>
  void for_each_symbol(const VisitFull& visit_full, const VisitExported& visit_exported);
  DsoLines& lines();
  // All of them, if `wanted` is null.
  void read_symbols(const Neighbourhood* wanted, const Plt& plt);

  Dso& file_;
  std::optional<elf::Reader> mini_debug_info_;
  Prepared prepared_ = Prepared::kNothing;
  bool is_stripped_ = false;
  SymbolTable symbols_;
  SymbolTable stubs_;
  std::unique_ptr<DsoLines> lines_;
};

}  // namespace jitinject::dso
