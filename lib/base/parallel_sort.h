#pragma once

#include "base/parallel.h"

namespace jitinject {

template <class T>
void parallel_reverse(T* first, T* last) {
  parallel_blocks((last - first) / 2, [&](size_t begin, size_t end) {
    std::swap_ranges(first + begin, first + end, std::reverse_iterator(last - begin));
  });
}

// As std::inplace_merge, in about as many parts as there are `workers`.
template <class T, class Less>
void parallel_merge(T* first, T* middle, T* last, const Less& less, size_t workers) {
  if (first == middle || middle == last) return;
  const T& last_of_left = middle[-1];
  first = std::upper_bound(first, middle, *middle, less);
  last = std::lower_bound(middle, last, last_of_left, less);
  if (workers < 2 || std::min<size_t>(middle - first, last - middle) < kBlockSize) {
    std::inplace_merge(first, middle, last, less);
    return;
  }
  // The left run's upper half changes places with what belongs before it. That leaves two merges.
  T* left = first + ((middle - first) / 2);
  T* right = std::lower_bound(middle, last, *left, less);
  T* cut = left + (right - middle);
  parallel_reverse(left, middle);
  parallel_reverse(middle, right);
  parallel_reverse(left, right);
  parallel_for(2, [&](size_t half) {
    if (half == 0) {
      parallel_merge(first, left, cut, less, workers / 2);
    } else {
      parallel_merge(cut, right, last, less, workers - (workers / 2));
    }
  });
}

// It is stable. A merge sort, because JITs emit code in long ascending runs, which it leaves where
// they are.
template <class T, class Less>
void parallel_sort(std::span<T> items, const Less& less) {
  const auto at = [&](size_t index) { return items.data() + std::min(index, items.size()); };
  parallel_blocks(items.size(), [&](size_t begin, size_t end) {
    if (!std::is_sorted(at(begin), at(end), less)) std::stable_sort(at(begin), at(end), less);
  });
  for (size_t width = kBlockSize; width < items.size(); width *= 2) {
    const size_t pairs = divide_up(items.size() - width, 2 * width);
    const size_t workers = worker_count() / pairs;
    parallel_for(pairs, [&](size_t pair) {
      const size_t first = 2 * pair * width;
      parallel_merge(at(first), at(first + width), at(first + (2 * width)), less, workers);
    });
  }
}

}  // namespace jitinject
