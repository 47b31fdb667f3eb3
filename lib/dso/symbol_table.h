#pragma once

#include <algorithm>
#include <string_view>
#include <vector>

#include "base/radix_sort.h"
#include "elf/reader.h"

namespace jitinject::dso {

// Sorts them by address. Of several at one, the first stays unless is_better(later, kept).
template <class Symbol, class IsBetter>
void keep_one_at_each_address(std::vector<Symbol>& symbols, const IsBetter& is_better) {
  if (!std::ranges::is_sorted(symbols, {}, &Symbol::address))
    radix_sort(std::span(symbols), &Symbol::address);
  size_t kept = 0;
  for (const Symbol& symbol : symbols) {
    if (kept == 0 || symbols[kept - 1].address != symbol.address) {
      symbols[kept++] = symbol;
    } else if (is_better(symbol, symbols[kept - 1])) {
      symbols[kept - 1] = symbol;
    }
  }
  symbols.resize(kept);
}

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

}  // namespace jitinject::dso
