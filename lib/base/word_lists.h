#pragma once

#include "base/word_store.h"

namespace jitinject {

// Lists of words, numbered from 0.
class WordLists {
 public:
  WordLists() = default;
  // `lists` lie in `store`.
  WordLists(std::vector<std::span<u32>> lists, WordStore store)
      : lists_(std::move(lists)), store_(std::move(store)) {}

  void push_back(Words words) { lists_.push_back(store_.keep(words)); }
  // New lists are empty.
  void resize(u32 size) { lists_.resize(size); }

  u32 size() const { return lists_.size(); }
  Words operator[](u32 id) const { return lists_[id]; }
  std::span<u32> operator[](u32 id) { return lists_[id]; }

 private:
  std::vector<std::span<u32>> lists_;
  WordStore store_;
};

}  // namespace jitinject
