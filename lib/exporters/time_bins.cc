#include "exporters/time_bins.h"

#include <algorithm>
#include <utility>

#include "base/parallel_sort.h"

namespace jitinject::exporters {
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

void TimeBins::add(u32 stack, Range times, u64 weight) {
  const auto span = std::ranges::upper_bound(spans_, times.begin, {}, &Range::begin) - 1;
  const u64 offset = offsets_[span - spans_.begin()] + (times.begin - span->begin);
  spread(stack, Range::sized(offset, times.size()), weight);
  if (cells_.size() >= most_cells_ + (most_cells_ / 4)) compact();
}

// However long a wait is, it takes three cells: its first bin, its last, and those between.
void TimeBins::spread(u32 stack, Range offsets, u64 weight) {
  const auto first = static_cast<u16>(offsets.begin / width_);
  const auto last = static_cast<u16>((offsets.end - 1) / width_);
  u64 rest = weight;
  const auto take = [&](u16 from, u16 count, u64 time_in_each) {
    const auto part = static_cast<u64>(__uint128_t{weight} * time_in_each / offsets.size());
    cells_.push_back({stack, from, count, part});
    rest -= part * count;
  };
  if (last > first) take(first, 1, width_ - (offsets.begin % width_));
  if (last > first + 1) take(first + 1, last - first - 1, width_);
  cells_.push_back({stack, last, 1, rest});
}

void TimeBins::compact() {
  merge_equal_cells();
  while (cells_.size() > most_cells_) {
    widen();
    merge_equal_cells();
  }
}

void TimeBins::merge_equal_cells() {
  parallel_sort(std::span(cells_), [](const Cell& a, const Cell& b) { return a.key() < b.key(); });
  size_t kept = 0;
  for (const Cell& cell : cells_) {
    if (kept > 0 && cells_[kept - 1].key() == cell.key()) {
      cells_[kept - 1].weight += cell.weight;
    } else {
      cells_[kept++] = cell;
    }
  }
  cells_.resize(kept);
}

void TimeBins::widen() {
  const u64 narrow = std::exchange(width_, saturating_add(width_, width_));
  for (const Cell& cell : std::exchange(cells_, {})) {
    spread(cell.stack, Range::sized(cell.first * narrow, cell.count * narrow),
           cell.weight * cell.count);
  }
}

std::span<const TimeBins::Cell> TimeBins::cells_of(u32 stack) const {
  return std::ranges::equal_range(cells_, stack, {}, &Cell::stack);
}

}  // namespace jitinject::exporters
