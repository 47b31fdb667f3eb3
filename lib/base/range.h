#pragma once

#include <algorithm>

#include "base/bytes.h"

namespace jitinject {

// The addresses, offsets or times from `begin` up to but not including `end`.
struct Range {
  u64 begin = 0;
  u64 end = 0;

  static constexpr Range everything() { return {0, UINT64_MAX}; }
  static constexpr Range sized(u64 begin, u64 size) { return {begin, saturating_add(begin, size)}; }

  constexpr u64 size() const { return end - begin; }
  constexpr bool empty() const { return end <= begin; }
  constexpr bool contains(u64 value) const { return value >= begin && value < end; }
  constexpr bool overlaps(Range other) const { return begin < other.end && other.begin < end; }

  constexpr void intersect(Range other) {
    begin = std::max(begin, other.begin);
    end = std::min(end, other.end);
  }

  // Grows to cover `other` too.
  constexpr void include(Range other) {
    if (other.empty()) return;
    *this = empty() ? other : Range{std::min(begin, other.begin), std::max(end, other.end)};
  }

  // Cuts at `boundary` and keeps the side that holds `value`.
  constexpr void keep_side(u64 boundary, u64 value) {
    intersect(boundary <= value ? Range{boundary, UINT64_MAX} : Range{0, boundary});
  }

  constexpr u64 distance_to(Range other) const {
    if (other.begin >= end) return other.begin - end;
    return begin >= other.end ? begin - other.end : 0;
  }

  bool operator==(const Range&) const = default;
};

// The first number for which the test fails, or the end. std::partition_point would need an array,
// and would be undefined for a file that lies about its order.
template <class Test>
u64 partition_point(Range numbers, const Test& test) {
  while (!numbers.empty()) {
    const u64 middle = numbers.begin + (numbers.size() / 2);
    numbers = test(middle) ? Range{middle + 1, numbers.end} : Range{numbers.begin, middle};
  }
  return numbers.begin;
}

}  // namespace jitinject
