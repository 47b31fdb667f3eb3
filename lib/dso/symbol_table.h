#pragma once

#include <string_view>
#include <vector>

#include "elf/reader.h"

namespace jitinject::dso {

// Which symbol covers an address. One without a size runs up to the next, within its section.
class SymbolTable {
 public:
  SymbolTable() = default;
  // Of several at one address, the best known stays.
  explicit SymbolTable(std::vector<elf::Symbol> symbols);

  struct Entry {
    Range range;
    std::string_view name;
    size_t outer = 0;  // of those up to this one, the one that ends last
  };

  // Its name is empty if there is none.
  Entry at(u64 address) const;
  std::string_view name_at(u64 address) const { return at(address).name; }

 private:
  std::vector<Entry> entries_;
};

// The stubs through which a file calls others' functions, each under the name of that function.
// `own` names those that the file chooses for itself when it is loaded.
SymbolTable plt_stubs(const elf::Reader& binary, const SymbolTable& own);

}  // namespace jitinject::dso
