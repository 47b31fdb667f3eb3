#pragma once

#include <functional>

#include "base/big_array.h"
#include "base/range.h"
#include "base/word_lists.h"

namespace jitinject::profile {

struct Totals {
  u64 samples = 0;
  u64 period = 0;
  u64 weight = 0;  // Each sample weighs 1 unless a formula says otherwise.

  Totals& operator+=(const Totals& other) {
    samples += other.samples;
    period = saturating_add(period, other.period);
    weight += other.weight;
    return *this;
  }
};

// Distinct stacks, and how much of a profile each has. A StackTally makes it.
struct StackTable {
  WordLists keys;  // An owner, then locations from the innermost out.
  std::vector<Totals> totals;

  u32 size() const { return keys.size(); }
  u32 owner_of(u32 stack) const { return keys[stack].front(); }
  Words locations_of(u32 stack) const { return keys[stack].subspan(1); }
  // For a loop over all stacks, whose keys lie all over memory.
  void prefetch_after(u32 stack) const {
    constexpr u32 kAhead = 8;
    if (size() - stack > kAhead) prefetch(keys[stack + kAhead]);
  }

  // In order. Many threads call `is_wanted` at once.
  BigArray<u32> select(const std::function<bool(u32 stack)>& is_wanted) const;
  void weigh_by_period();
  // Each group of stacks gets one owner. Many threads call `group_of` at once, and one calls
  // `owner_for`, in the order of the groups' first stacks.
  void replace_owners(const std::function<u64(u32 stack)>& group_of,
                      const std::function<u32(u64 group)>& owner_for);
};

}  // namespace jitinject::profile
