#pragma once

#include <elfutils/libdw.h>

#include <algorithm>
#include <optional>
#include <vector>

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
      if (range.begin >= first_code_) parts_.push_back({range, entries_.size()});
    });
    if (!parts_.empty() && parts_.back().entry == entries_.size()) entries_.push_back(entry);
    if (!is_whole || dwarf_tag(&entry) == DW_TAG_invalid) note_damage();
  }

  // It comes after the last add(). Of ranges that start together, the first that was added stays.
  void sort() {
    if (!std::ranges::is_sorted(parts_, {}, &Part::start))
      std::ranges::stable_sort(parts_, {}, &Part::start);
    parts_.erase(std::ranges::unique(parts_, {}, &Part::start).begin(), parts_.end());
  }

  void note_damage() { damage_ = kDamagedEntries; }
  // Why an address that is not found may yet have an entry.
  const char* damage() const { return damage_; }

  std::optional<Found> find(u64 address) const {
    const auto later = std::ranges::upper_bound(parts_, address, {}, &Part::start);
    if (later == parts_.begin() || !std::prev(later)->range.contains(address)) return std::nullopt;
    return Found{std::prev(later)->range, entries_[std::prev(later)->entry]};
  }

 private:
  struct Part {
    Range range;
    size_t entry;

    u64 start() const { return range.begin; }
  };

  u64 first_code_;
  const char* damage_ = nullptr;
  std::vector<Dwarf_Die> entries_;
  std::vector<Part> parts_;
};

}  // namespace jitinject::dwarf
