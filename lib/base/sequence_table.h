#pragma once

#include <span>
#include <vector>

#include "base/bytes.h"

namespace jitinject {

using Words = std::span<const u32>;

// Numbers distinct sequences of words from 0, in the order in which they first come.
class SequenceTable {
 public:
  static u32 hash(Words words);

  u32 add(Words words) { return add(words, hash(words)); }
  // For a caller that has worked out the hash on another thread.
  u32 add(Words words, u32 its_hash);
  // A large table is mostly out of the cache. Call these in turn, each well before the next, and
  // then add(). The second returns the id that add() probably will.
  void prefetch_slot(u32 its_hash) const { __builtin_prefetch(&home_of(its_hash)); }
  u32 prefetch_words(u32 its_hash) const;

  u32 size() const { return starts_.size() - 1; }
  Words operator[](u32 id) const {
    return Words(words_).subspan(starts_[id], starts_[id + 1] - starts_[id]);
  }

 private:
  struct Slot {
    u32 hash = 0;
    u32 id_plus_one = 0;
    u64 start : 40 = 0;
    u64 size : 24 = 0;
  };

  const Slot& home_of(u32 its_hash) const { return slots_[its_hash & (slots_.size() - 1)]; }
  void grow();

  std::vector<u32> words_;
  std::vector<size_t> starts_{0};
  std::vector<Slot> slots_{16};
};

}  // namespace jitinject
