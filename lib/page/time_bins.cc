#include "page/time_bins.h"

#include <algorithm>
#include <utility>

#include "base/parallel_sort.h"

namespace jitinject::page {
namespace {

// A multiple of a power of ten, so that the ends of a selection are round numbers.
u64 first_width(u64 duration) {
  constexpr u64 kMostBins = 2500;
  for (u64 power = 1;; power *= 10) {
    for (const u64 factor : {1, 2, 5}) {
      if (duration / (factor * power) < kMostBins) return factor * power;
    }
  }
}

void merge_equal(std::vector<TimeBins::Cell>& cells) {
  using Cell = TimeBins::Cell;
  parallel_sort(std::span(cells), [](const Cell& a, const Cell& b) { return a.key() < b.key(); });
  size_t kept = 0;
  for (const Cell& cell : cells) {
    if (kept > 0 && cells[kept - 1].key() == cell.key()) {
      cells[kept - 1].weight += cell.weight;
    } else {
      cells[kept++] = cell;
    }
  }
  cells.resize(kept);
}

}  // namespace

TimeBins::TimeBins(std::vector<Range> spans, size_t most_cells) : most_cells_(most_cells) {
  std::erase_if(spans, [](Range span) { return span.empty(); });
  std::ranges::sort(spans, {}, &Range::begin);
  for (const Range span : spans) {
    if (spans_.empty() || !spans_.back().overlaps(span)) spans_.emplace_back();
    spans_.back().include(span);
  }
  for (const Range span : spans_) {
    offsets_.push_back(duration_);
    duration_ += span.size();
  }
  width_ = first_width(duration_);
}

// In rounds of a fixed size, because the cells depend on when the bins widen.
void TimeBins::fill(size_t part_count, const std::function<void(size_t, const Add&)>& read) {
  constexpr size_t kPartsInRound = 16;
  for (size_t first = 0; first < part_count; first += kPartsInRound) {
    std::vector<Shards> parts(std::min(kPartsInRound, part_count - first));
    parallel_for(parts.size(), [&](size_t part) {
      read(first + part, [&](u32 stack, Range times, u64 weight) {
        spread(stack, Range::sized(offset_of(times.begin), times.size()), weight,
               parts[part][stack % kShards]);
      });
    });
    parallel_for(kShards, [&](size_t shard) {
      for (const Shards& part : parts)
        shards_[shard].insert(shards_[shard].end(), part[shard].begin(), part[shard].end());
    });
    if (cell_count() >= most_cells_ + (most_cells_ / 4)) compact();
  }
  compact();
}

u64 TimeBins::offset_of(u64 time) const {
  const auto span = std::ranges::upper_bound(spans_, time, {}, &Range::begin) - 1;
  return offsets_[span - spans_.begin()] + (time - span->begin);
}

// However long a wait is, it takes three cells: its first bin, its last, and those between.
void TimeBins::spread(u32 stack, Range offsets, u64 weight, Cells& cells) const {
  const auto first = static_cast<u16>(offsets.begin / width_);
  const auto last = static_cast<u16>((offsets.end - 1) / width_);
  u64 rest = weight;
  const auto take = [&](u16 from, u16 count, u64 time_in_each) {
    const auto part = static_cast<u64>(__uint128_t{weight} * time_in_each / offsets.size());
    cells.push_back({stack, from, count, part});
    rest -= part * count;
  };
  if (last > first) take(first, 1, width_ - (offsets.begin % width_));
  if (last > first + 1) take(first + 1, last - first - 1, width_);
  cells.push_back({stack, last, 1, rest});
}

size_t TimeBins::cell_count() const {
  size_t count = 0;
  for (const Cells& cells : shards_) count += cells.size();
  return count;
}

void TimeBins::compact() {
  while (true) {
    parallel_for(kShards, [&](size_t shard) { merge_equal(shards_[shard]); });
    if (cell_count() <= most_cells_) return;
    widen();
  }
}

void TimeBins::widen() {
  const u64 narrow = std::exchange(width_, saturating_add(width_, width_));
  parallel_for(kShards, [&](size_t shard) {
    for (const Cell& cell : std::exchange(shards_[shard], {})) {
      spread(cell.stack, Range::sized(cell.first * narrow, cell.count * narrow),
             cell.weight * cell.count, shards_[shard]);
    }
  });
}

std::span<const TimeBins::Cell> TimeBins::cells_of(u32 stack) const {
  return std::ranges::equal_range(shards_[stack % kShards], stack, {}, &Cell::stack);
}

}  // namespace jitinject::page
