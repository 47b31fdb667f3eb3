#pragma once

#include <elfutils/libdw.h>

#include <map>
#include <optional>

#include "base/range.h"

namespace jitinject::dwarf {

constexpr const char* kDamagedEntries = ".debug_info is damaged";

// Calls visit(range) for each range of an entry's code. Returns false if some cannot be read.
template <class Visit>
bool for_each_range(Dwarf_Die& entry, const Visit& visit) {
  Dwarf_Addr base = 0;
  Range range;
  ptrdiff_t at = 0;
  while ((at = dwarf_ranges(&entry, at, &base, &range.begin, &range.end)) > 0) {
    if (!range.empty()) visit(range);
  }
  return at == 0;
}

// Entries by the addresses they cover. libdw's own look-ups need .debug_aranges, which clang leaves
// out, and search a whole unit for each address.
class EntryMap {
 public:
  struct Found {
    Range range;
    Dwarf_Die entry;
  };

  explicit EntryMap(u64 first_code) : first_code_(first_code) {}

  void add(Dwarf_Die entry) {
    const bool is_whole = for_each_range(entry, [&](Range range) {
      if (range.begin >= first_code_)
        entries_.try_emplace(entries_.end(), range.begin, Found{range, entry});
    });
    if (!is_whole || dwarf_tag(&entry) == DW_TAG_invalid) note_damage();
  }

  void note_damage() { damage_ = kDamagedEntries; }
  // Why an address that is not found may yet have an entry.
  const char* damage() const { return damage_; }

  std::optional<Found> find(u64 address) const {
    const auto later = entries_.upper_bound(address);
    if (later == entries_.begin()) return std::nullopt;
    const Found& found = std::prev(later)->second;
    return found.range.contains(address) ? std::optional(found) : std::nullopt;
  }

 private:
  u64 first_code_;
  const char* damage_ = nullptr;
  std::map<u64, Found> entries_;
};

}  // namespace jitinject::dwarf
