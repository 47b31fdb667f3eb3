#pragma once

#include <vector>

#include "base/bytes.h"

namespace jitinject {

// Grows by a page at a time. A vector would copy its items to grow, and leave holes in the heap
// that nothing fits. The pages of a deque are too small.
template <class T>
class PagedVector {
 public:
  void push_back(const T& item) {
    if (size_++ % kItemsInPage == 0) pages_.emplace_back().reserve(kItemsInPage);
    pages_.back().push_back(item);
  }

  size_t size() const { return size_; }
  T& operator[](size_t index) { return pages_[index / kItemsInPage][index % kItemsInPage]; }
  const T& operator[](size_t index) const {
    return pages_[index / kItemsInPage][index % kItemsInPage];
  }

 private:
  static constexpr size_t kItemsInPage = 16 * kKiB / sizeof(T);

  std::vector<std::vector<T>> pages_;
  size_t size_ = 0;
};

}  // namespace jitinject
