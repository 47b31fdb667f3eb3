#pragma once

#include <functional>
#include <span>

#include "base/bytes.h"
#include "base/prefetch.h"

namespace jitinject {

// How many of the sorted items have a key that is at most `key`. It is for hot loops: the branches
// of std::upper_bound are mispredicted half of the time, and this has none.
template <class Item, class KeyOf = std::identity>
size_t count_up_to(std::span<Item> items, u64 key, const KeyOf& key_of = {}) {
  if (items.empty()) return 0;
  size_t last = 0;
  for (size_t size = items.size(); size > 1; size -= size / 2) {
    fetch_soon(&items[last + (size / 4)]);
    fetch_soon(&items[last + (size / 2) + (size / 4)]);
    last += (size / 2) & -size_t{std::invoke(key_of, items[last + (size / 2)]) <= key};
  }
  return last + (std::invoke(key_of, items[last]) <= key);
}

}  // namespace jitinject
