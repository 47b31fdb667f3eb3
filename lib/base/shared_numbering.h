#pragma once

#include <atomic>
#include <mutex>

#include "base/interner.h"

namespace jitinject {

// Numbers distinct values for all workers. The numbers depend on their timing, and must not reach
// a file.
template <class T>
class SharedNumbering {
 public:
  u32 add(const T& value) {
    Shard& shard = shards_[hash_bits(value.hash(), kShardBits)];
    const std::scoped_lock lock(shard.mutex);
    const u32 index = shard.values.add(value);
    if (index == shard.numbers.size()) shard.numbers.push_back(count_++);
    return shard.numbers[index];
  }

  // By their numbers. Nothing may be added from then on.
  std::vector<T> take_all() {
    std::vector<T> values(count_);
    for (Shard& shard : std::exchange(shards_, {})) {
      for (u32 index = 0; index < shard.values.size(); ++index)
        values[shard.numbers[index]] = shard.values[index];
    }
    return values;
  }

 private:
  static constexpr unsigned kShardBits = 6;

  struct alignas(64) Shard {
    std::mutex mutex;
    Interner<T> values;
    std::vector<u32> numbers;
  };

  std::vector<Shard> shards_{size_t{1} << kShardBits};
  std::atomic<u32> count_ = 0;
};

}  // namespace jitinject
