// The weight of each stack over time, in a size that does not grow with the samples.
#pragma once

#include <array>
#include <functional>
#include <span>
#include <tuple>
#include <vector>

#include "base/range.h"

namespace jitinject::page {

class TimeBins {
 public:
  // A stack has `weight` in each of `count` bins, from `first` on.
  struct Cell {
    u32 stack = 0;
    u16 first = 0;
    u16 count = 1;
    u64 weight = 0;

    auto key() const { return std::tuple(stack, first, count); }
  };

  // The spans are laid end to end, unless they overlap. Bins widen until `most_cells` suffice,
  // which must be no fewer than the stacks.
  TimeBins(std::vector<Range> spans, size_t most_cells);

  // Spreads the weight evenly over `times`, which lie in one of the spans.
  using Add = std::function<void(u32 stack, Range times, u64 weight)>;
  // Reads the parts, several at once.
  void fill(size_t part_count, const std::function<void(size_t part, const Add& add)>& read);

  u64 duration() const { return duration_; }
  u64 width() const { return width_; }
  // How far into the duration each span starts.
  const std::vector<u64>& offsets() const { return offsets_; }
  // In order of time.
  std::span<const Cell> cells_of(u32 stack) const;

 private:
  // A stack's cells are all in one shard, so that threads can merge each by itself.
  static constexpr size_t kShards = 64;
  using Cells = std::vector<Cell>;
  using Shards = std::array<Cells, kShards>;

  u64 offset_of(u64 time) const;
  void spread(u32 stack, Range offsets, u64 weight, Cells& cells) const;
  size_t cell_count() const;
  void compact();
  void widen();

  std::vector<Range> spans_;
  std::vector<u64> offsets_;
  size_t most_cells_;
  u64 duration_ = 0;
  u64 width_ = 1;
  Shards shards_;
};

}  // namespace jitinject::page
