#pragma once

#include <algorithm>
#include <bit>
#include <utility>
#include <vector>

#include "base/bytes.h"
#include "base/prefetch.h"

namespace jitinject {

// Finds the number of a value by its hash. The values are the caller's, numbered from 0 as they
// come. It takes 8 bytes a slot, so that much of it stays in the cache.
class HashIndex {
 public:
  // The number of the value that is_equal(number) accepts, or else a new one: size() - 1.
  template <class IsEqual>
  u32 find_or_add(u32 hash, const IsEqual& is_equal) {
    if (4 * size_t{size_} >= 3 * slots_.size()) move_to(2 * slots_.size());
    size_t at = home_of(hash);
    for (; slots_[at].number != kFree; at = after(at)) {
      if (slots_[at].hash == hash && is_equal(slots_[at].number)) return slots_[at].number;
    }
    slots_[at] = {hash, size_};
    return size_++;
  }

  void prefetch(u32 hash) const { fetch_soon(&slots_[home_of(hash)]); }
  // What find_or_add() will probably return.
  u32 guess(u32 hash) const {
    size_t at = home_of(hash);
    while (slots_[at].number != kFree && slots_[at].hash != hash) at = after(at);
    return std::min(slots_[at].number, size_);
  }

  u32 size() const { return size_; }
  void reserve(size_t count) {
    if (4 * count > 3 * slots_.size()) move_to(std::bit_ceil(divide_up(4 * count, 3)));
  }

 private:
  static constexpr u32 kFree = UINT32_MAX;

  struct Slot {
    u32 hash = 0;
    u32 number = kFree;
  };

  size_t home_of(u32 hash) const { return hash & (slots_.size() - 1); }
  size_t after(size_t slot) const { return (slot + 1) & (slots_.size() - 1); }

  void move_to(size_t slot_count) {
    for (const Slot& slot : std::exchange(slots_, std::vector<Slot>(slot_count))) {
      if (slot.number == kFree) continue;
      size_t at = home_of(slot.hash);
      while (slots_[at].number != kFree) at = after(at);
      slots_[at] = slot;
    }
  }

  std::vector<Slot> slots_ = std::vector<Slot>(16);
  u32 size_ = 0;
};

}  // namespace jitinject
