#include "inject/word_filter.h"

#include <algorithm>
#include <functional>

namespace jitinject::inject {
namespace {

using Bounds = std::array<u64, WordFilter::kRanges>;
constexpr size_t kGroup = 64;

// One body for every instruction set: the compiler turns Vector into whatever its caller may use.
// Returns the number of hits in the whole groups of `words`.
template <class Vector>
[[gnu::always_inline]] inline size_t select_groups(Bytes words, u64 mask, const Bounds& begins, const Bounds& sizes,
                                                   u32* hits) {
  constexpr size_t kLanes = sizeof(Vector) / sizeof(u64);
  // Only signed lanes compare in one instruction, and flipping the sign bits keeps the order.
  constexpr u64 kSign = u64{1} << 63;
  using Signed = decltype(Vector{} < Vector{});
  std::array<Vector, WordFilter::kRanges> lows{};
  std::array<Signed, WordFilter::kRanges> spans{};
  for (size_t range = 0; range < WordFilter::kRanges; ++range) {
    lows[range] += begins[range] ^ kSign;
    spans[range] += static_cast<i64>(sizes[range] ^ kSign);
  }
  Vector first_bits{};
  for (size_t lane = 0; lane < kLanes; ++lane) first_bits[lane] = u64{1} << lane;

  size_t found = 0;
  for (size_t group = 0; group + kGroup <= words.size() / sizeof(u64); group += kGroup) {
    Vector passing{};
    Vector bits = first_bits;
    for (size_t index = group; index < group + kGroup; index += kLanes, bits <<= kLanes) {
      Vector vector;
      std::memcpy(&vector, words.data() + (index * sizeof(u64)), sizeof vector);
      vector &= mask;
      Signed is_in{};
#pragma GCC unroll 4
      for (size_t range = 0; range < WordFilter::kRanges; ++range) {
        is_in |= __builtin_convertvector(vector - lows[range], Signed) < spans[range];
      }
      passing |= __builtin_convertvector(is_in, Vector) & bits;
    }
    u64 all = 0;
    for (size_t lane = 0; lane < kLanes; ++lane) all |= passing[lane];
    for (; all; all &= all - 1) hits[found++] = group + std::countr_zero(all);
  }
  return found;
}

using Two [[gnu::vector_size(16)]] = u64;

#ifdef __x86_64__
using Four [[gnu::vector_size(32)]] = u64;

[[gnu::target("avx2")]] size_t select_avx2(Bytes words, u64 mask, const Bounds& begins, const Bounds& sizes, u32* hits) {
  return select_groups<Four>(words, mask, begins, sizes, hits);
}
#endif

size_t select_widest(Bytes words, u64 mask, const Bounds& begins, const Bounds& sizes, u32* hits) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2")) return select_avx2(words, mask, begins, sizes, hits);
#endif
  return select_groups<Two>(words, mask, begins, sizes, hits);
}

}  // namespace

WordFilter::WordFilter(std::vector<Range> ranges, u64 mask) : mask_(mask) {
  coarsen(ranges, kRanges);
  for (size_t i = 0; i < ranges.size(); ++i) {
    begins_[i] = ranges[i].begin;
    sizes_[i] = ranges[i].size();
  }
}

size_t WordFilter::select(Bytes words, u32* hits) const {
  size_t found = select_widest(words, mask_, begins_, sizes_, hits);
  const size_t count = words.size() / sizeof(u64);
  for (size_t index = align_down(count, kGroup); index < count; ++index) {
    if (passes(load<u64>(words.data() + (index * sizeof(u64))))) hits[found++] = index;
  }
  return found;
}

size_t WordFilter::select_plainly(Bytes words, size_t word_size, u32* hits) const {
  size_t found = 0;
  for (size_t index = 0; index < words.size() / word_size; ++index) {
    const u8* word = words.data() + (index * word_size);
    if (passes(word_size == 4 ? load<u32>(word) : load<u64>(word))) hits[found++] = index;
  }
  return found;
}

void coarsen(std::vector<Range>& ranges, size_t count) {
  if (ranges.empty()) return;
  std::ranges::sort(ranges, {}, &Range::begin);
  std::vector<Range> gaps;
  u64 end = ranges.front().end;
  for (const Range range : ranges) {
    if (range.begin > end) gaps.push_back({end, range.begin});
    end = std::max(end, range.end);
  }
  std::ranges::stable_sort(gaps, std::greater{}, &Range::size);
  gaps.resize(std::min(gaps.size(), count - 1));
  std::ranges::sort(gaps, {}, &Range::begin);

  ranges = {{ranges.front().begin, end}};
  for (const Range gap : gaps) {
    ranges.back().end = gap.begin;
    ranges.push_back({gap.end, end});
  }
}

}  // namespace jitinject::inject
