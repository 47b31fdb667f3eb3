// User stacks are most of a DWARF recording, and few of their words point into JIT code.
#pragma once

#include <array>
#include <span>

#include "base/range.h"

namespace jitinject::inject {

// Some ranges that together cover every address of interest, and perhaps more.
class WordFilter {
 public:
  static constexpr size_t kRanges = 4;
  static constexpr size_t kMaxWords = 8192;  // A record holds no more.

  WordFilter() = default;
  // Joins the nearest of `ranges` until few enough are left. Words are compared after `mask`.
  WordFilter(std::vector<Range> ranges, u64 mask);

  // Writes the indexes of the 64-bit words that pass to `hits`, which has room for all, and returns
  // their number. It uses the widest vector instructions that this CPU has.
  size_t select(Bytes words, u32* hits) const;
  // The same, word by word, and for words of either size.
  size_t select_plainly(Bytes words, size_t word_size, u32* hits) const;

 private:
  bool passes(u64 word) const {
    bool passes = false;
#pragma GCC unroll 4
    for (size_t i = 0; i < kRanges; ++i) passes |= (word & mask_) - begins_[i] < sizes_[i];
    return passes;
  }

  std::array<u64, kRanges> begins_{};
  std::array<u64, kRanges> sizes_{};
  u64 mask_ = UINT64_MAX;
};

// Sorts the ranges, and joins those with the smallest gaps until at most `count` are left.
void coarsen(std::vector<Range>& ranges, size_t count);

}  // namespace jitinject::inject
