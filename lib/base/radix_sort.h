#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <functional>
#include <numeric>
#include <span>
#include <vector>

#include "base/bytes.h"

namespace jitinject {

// As std::stable_sort by a number. On keys in random order it is several times as fast, because a
// comparison of those is mispredicted half of the time, and this makes none.
template <class T, class KeyOf>
void radix_sort(std::span<T> items, const KeyOf& key_of) {
  constexpr unsigned kDigitBits = 11;
  constexpr u64 kDigits = u64{1} << kDigitBits;
  const auto key = [&](const T& item) -> u64 { return std::invoke(key_of, item); };
  if (items.size() < kDigits) {
    std::ranges::stable_sort(items, {}, key);
    return;
  }

  u64 unsorted_bits = 0;
  for (const T& item : items) unsorted_bits |= key(item) ^ key(items.front());
  std::vector<T> spare(items.size());
  std::span<T> from = items;
  std::span<T> to = spare;
  while (unsorted_bits != 0) {
    const unsigned shift = std::countr_zero(unsorted_bits);
    const auto digit = [&](const T& item) { return (key(item) >> shift) % kDigits; };
    std::array<size_t, kDigits> next{};
    for (const T& item : from) ++next[digit(item)];
    std::exclusive_scan(next.begin(), next.end(), next.begin(), size_t{0});
    for (const T& item : from) to[next[digit(item)]++] = item;
    std::swap(from, to);
    unsorted_bits &= ~((kDigits - 1) << shift);
  }
  if (from.data() != items.data()) std::ranges::copy(from, items.begin());
}

}  // namespace jitinject
