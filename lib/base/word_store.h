#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "base/bytes.h"
#include "base/prefetch.h"

namespace jitinject {

using Words = std::span<const u32>;

// Keeps copies of sequences of words, which never move.
class WordStore {
 public:
  WordStore() = default;
  WordStore(WordStore&&) noexcept = default;
  WordStore& operator=(WordStore&&) noexcept = default;

  std::span<u32> keep(Words words) {
    if (blocks_.empty() || blocks_.back().capacity() - blocks_.back().size() < words.size())
      add_block(words.size());
    std::vector<u32>& block = blocks_.back();
    block.insert(block.end(), words.begin(), words.end());
    return std::span(block).last(words.size());
  }

  void adopt(WordStore other) {
    for (std::vector<u32>& block : other.blocks_) blocks_.push_back(std::move(block));
  }

 private:
  void add_block(size_t needed) {
    constexpr size_t kSmallest = 256;
    constexpr size_t kLargest = 8192;
    const size_t last = blocks_.empty() ? 0 : blocks_.back().capacity();
    blocks_.emplace_back().reserve(std::max(needed, std::clamp(2 * last, kSmallest, kLargest)));
  }

  std::vector<std::vector<u32>> blocks_;
};

// For a loop over sequences that lie all over memory. Call it a few sequences ahead.
inline void prefetch(Words words) {
  constexpr size_t kWordsInLine = 16;
  for (size_t at = 0; at < words.size(); at += kWordsInLine) fetch_soon(&words[at]);
  fetch_soon(words.data() + words.size());
}

}  // namespace jitinject
