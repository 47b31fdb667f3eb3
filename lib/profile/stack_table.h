#pragma once

#include <functional>

#include "base/big_array.h"
#include "base/parallel.h"
#include "base/range.h"
#include "base/word_lists.h"
#include "profile/records.h"

namespace jitinject::profile {

enum class StackId : u32 {};

// Sums saturate, so that they do not depend on the order of adding. A Builder refuses a profile
// long before that.
struct Totals {
  u64 samples = 0;
  u64 period = 0;
  u64 weight = 0;  // Measure says what this is.

  Totals& operator+=(const Totals& other) {
    samples = saturating_add(samples, other.samples);
    period = saturating_add(period, other.period);
    weight = saturating_add(weight, other.weight);
    return *this;
  }
};

// A stack as it is stored: the number of its owner, and then those of its locations.
struct StackKey {
  Words words;

  OwnerId owner() const { return OwnerId{words.front()}; }
  // The innermost comes first.
  auto locations() const { return as_ids<LocationId>(words.subspan(1)); }
};

// Distinct stacks, and how much of a profile each has. A StackTally makes it.
class StackTable {
 public:
  StackTable() = default;
  StackTable(WordLists keys, std::vector<Totals> totals)
      : keys_(std::move(keys)), totals_(std::move(totals)) {}

  u32 size() const { return keys_.size(); }
  StackKey key(StackId stack) const { return {keys_[number_of(stack)]}; }
  const Totals& totals(StackId stack) const { return totals_[number_of(stack)]; }
  // For a loop over the stacks in order, because their keys lie all over memory.
  void prefetch_after(StackId stack) const {
    constexpr u32 kAhead = 8;
    if (size() - number_of(stack) > kAhead) prefetch(keys_[number_of(stack) + kAhead]);
  }

  // The wanted stacks, in order. Many threads call `is_wanted` at once.
  BigArray<StackId> select(const std::function<bool(StackId)>& is_wanted) const;
  // Those that weigh anything.
  BigArray<StackId> weighty() const;
  void weigh_by_period();

 private:
  WordLists keys_;
  std::vector<Totals> totals_;
};

}  // namespace jitinject::profile
