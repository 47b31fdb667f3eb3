#pragma once

#include "base/hash_index.h"
#include "base/word_store.h"

namespace jitinject {

// 128 bits of a sequence's hash. That two of a billion sequences share them has a chance of 10^-21.
struct Fingerprint {
  u64 low = 0;
  u64 high = 0;

  static Fingerprint of(Words words);
  bool operator==(const Fingerprint&) const = default;
};

// Numbers distinct sequences of words from 0, in the order in which they first come.
class SequenceTable {
 public:
  SequenceTable() = default;
  // `sequences` are distinct, and lie in `store`. They are indexed only if more are added.
  SequenceTable(std::vector<Words> sequences, WordStore store)
      : sequences_(std::move(sequences)), store_(std::move(store)) {}

  u32 add(Words words);

  u32 size() const { return sequences_.size(); }
  Words operator[](u32 id) const { return sequences_[id]; }

 private:
  std::vector<Words> sequences_;
  WordStore store_;
  HashIndex index_;
};

}  // namespace jitinject
