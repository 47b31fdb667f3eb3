#pragma once

#include <atomic>
#include <vector>

#include "base/parallel.h"
#include "base/radix_sort.h"

namespace jitinject {

// When each of some things is first used, which all workers note at once.
class FirstUses {
 public:
  explicit FirstUses(size_t count) : firsts_(count, kNever) {}

  // It is nearly always used earlier, and then the line that all cores share is only read.
  void note(u32 thing, u64 when) {
    const std::atomic_ref first(firsts_[thing]);
    u64 seen = first.load(std::memory_order_relaxed);
    while (when < seen && !first.compare_exchange_weak(seen, when, std::memory_order_relaxed)) {
    }
  }

  // Those that are used. Ties go by their numbers.
  BigArray<u32> in_order() const {
    BigArray<u32> used = parallel_select(
        firsts_.size(), [&](size_t thing) { return firsts_[thing] != kNever; },
        [](size_t thing) { return static_cast<u32>(thing); });
    radix_sort(std::span<u32>(used), [&](u32 thing) { return firsts_[thing]; });
    return used;
  }

 private:
  static constexpr u64 kNever = UINT64_MAX;

  std::vector<u64> firsts_;
};

}  // namespace jitinject
