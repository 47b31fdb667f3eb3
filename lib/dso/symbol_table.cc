#include "dso/symbol_table.h"

#include <algorithm>
#include <tuple>

namespace jitinject::dso {
namespace {

// Higher for the alias that perf would show, so that the two tools agree.
auto standing(const elf::Symbol& symbol) {
  const size_t underscores = std::min(symbol.name.find_first_not_of('_'), symbol.name.size());
  return std::tuple(symbol.size != 0, symbol.type != STT_NOTYPE, symbol.binding != STB_WEAK,
                    symbol.binding == STB_GLOBAL, -static_cast<i64>(underscores),
                    symbol.name.size());
}

}  // namespace

SymbolTable::SymbolTable(std::vector<elf::Symbol> symbols) {
  keep_one_at_each_address(symbols, [](const elf::Symbol& later, const elf::Symbol& kept) {
    return standing(later) > standing(kept);
  });

  entries_.reserve(symbols.size());
  size_t outer = 0;
  for (size_t i = 0; i < symbols.size(); ++i) {
    const elf::Symbol& symbol = symbols[i];
    const u64 covered_to = entries_.empty() ? 0 : entries_[outer].range.end;
    Range range = Range::sized(symbol.address, symbol.size);
    if (symbol.size == 0) {
      if (symbol.address < covered_to) continue;  // a label within a function
      range.end = std::min(symbol.section_end,
                           i + 1 < symbols.size() ? symbols[i + 1].address : UINT64_MAX);
    }
    if (range.end > covered_to) outer = entries_.size();
    entries_.push_back({range, symbol.name, outer});
  }
}

SymbolTable::Entry SymbolTable::at(u64 address) const {
  const auto later = std::ranges::upper_bound(entries_, address, {},
                                              [](const Entry& entry) { return entry.range.begin; });
  if (later == entries_.begin()) return {};
  const Entry& entry = later[-1].range.contains(address) ? later[-1] : entries_[later[-1].outer];
  return entry.range.contains(address) ? entry : Entry{};
}

}  // namespace jitinject::dso
