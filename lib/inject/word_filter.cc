#include "inject/word_filter.h"

#include <algorithm>
#include <functional>

namespace jitinject::inject {
namespace {

using Bounds = std::array<u64, WordFilter::kRanges>;
constexpr size_t kGroup = 32;

// Vectors compare only bits 16 to 47 of each word. That is twice as many words at a time, and the
// few that pass wrongly are then tested in full.
constexpr unsigned kKeyShift = 16;

struct KeyRanges {
  u32 mask;
  std::array<u32, WordFilter::kRanges> firsts;
  std::array<u32, WordFilter::kRanges> spans;  // from the first key to the last
};

// One body for every instruction set: the compiler turns the vectors into what its caller may use.
// Sets a bit of `groups` for each word whose key is in a range.
template <class Lanes, class Keys>
[[gnu::always_inline]] inline void match_keys(const u8* words, const KeyRanges& ranges,
                                              std::span<u32> groups) {
  constexpr size_t kWords = sizeof(Lanes) / sizeof(u64);
  // Only signed lanes compare in one instruction, and flipping the sign bits keeps the order.
  constexpr u32 kSign = 1U << 31;
  using Signed = decltype(Keys{} < Keys{});
  std::array<Keys, WordFilter::kRanges> firsts{};
  std::array<Signed, WordFilter::kRanges> spans{};
  for (size_t range = 0; range < WordFilter::kRanges; ++range) {
    firsts[range] += ranges.firsts[range] ^ kSign;
    spans[range] += static_cast<i32>(ranges.spans[range] ^ kSign);
  }
  // The keys of one vector of words go to the even lanes, and those of the next to the odd ones.
  Keys first_bits{};
  Keys is_even{};
  for (size_t lane = 0; lane < 2 * kWords; ++lane) {
    first_bits[lane] = 1U << ((lane / 2) + (lane % 2 * kWords));
    is_even[lane] = lane % 2 ? 0 : ranges.mask;
  }
  const Keys is_odd = is_even ^ ranges.mask;

  for (u32& group : groups) {
    Keys failing{};
#pragma GCC unroll 8
    for (size_t index = 0; index < kGroup; index += 2 * kWords, words += 2 * sizeof(Lanes)) {
      Lanes low;
      Lanes high;
      std::memcpy(&low, words, sizeof low);
      std::memcpy(&high, words + sizeof low, sizeof high);
      const Keys keys = (reinterpret_cast<Keys>(low >> kKeyShift) & is_even) |
                        (reinterpret_cast<Keys>(high << kKeyShift) & is_odd);
      auto is_out = reinterpret_cast<Signed>(first_bits << index);
#pragma GCC unroll 4
      for (size_t range = 0; range < WordFilter::kRanges; ++range) {
        is_out &= reinterpret_cast<Signed>(keys - firsts[range]) > spans[range];
      }
      failing |= reinterpret_cast<Keys>(is_out);
    }
    const auto pairs = reinterpret_cast<Lanes>(failing);
    u64 all = 0;
#pragma GCC unroll 4
    for (size_t lane = 0; lane < kWords; ++lane) all |= pairs[lane];
    group = ~static_cast<u32>(all | all >> 32);
  }
}

#ifdef __x86_64__
[[gnu::target("avx2")]] void match_keys_avx2(const u8* words, const KeyRanges& ranges,
                                             std::span<u32> groups) {
  using Lanes [[gnu::vector_size(32)]] = u64;
  using Keys [[gnu::vector_size(32)]] = u32;
  match_keys<Lanes, Keys>(words, ranges, groups);
}
#endif

void match_keys_widest(const u8* words, const KeyRanges& ranges, std::span<u32> groups) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2")) {
    match_keys_avx2(words, ranges, groups);
    return;
  }
#endif
  // SSE2 and NEON, which every 64-bit x86 and Arm has.
  using Lanes [[gnu::vector_size(16)]] = u64;
  using Keys [[gnu::vector_size(16)]] = u32;
  match_keys<Lanes, Keys>(words, ranges, groups);
}

KeyRanges key_ranges(u64 mask, const Bounds& begins, const Bounds& sizes) {
  KeyRanges keys{static_cast<u32>(mask >> kKeyShift), {}, {}};
  for (size_t i = 0; i < WordFilter::kRanges; ++i) {
    const size_t range = sizes[i] ? i : 0;
    const u64 first = begins[range] >> kKeyShift;
    keys.firsts[i] = first;
    keys.spans[i] =
        std::min<u64>(((begins[range] + sizes[range]) >> kKeyShift) - first, UINT32_MAX);
  }
  return keys;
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
  const size_t count = words.size() / sizeof(u64);
  std::array<u32, kMaxWords / kGroup> room;
  const std::span groups = std::span(room).first(count / kGroup);
  match_keys_widest(words.data(), key_ranges(mask_, begins_, sizes_), groups);

  size_t found = 0;
  const auto test = [&](size_t index) {
    hits[found] = index;
    found += passes(load<u64>(words.data() + (index * sizeof(u64))));
  };
  for (size_t group = 0; group < groups.size(); ++group) {
    for (u32 bits = groups[group]; bits; bits &= bits - 1)
      test((group * kGroup) + std::countr_zero(bits));
  }
  for (size_t index = groups.size() * kGroup; index < count; ++index) test(index);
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
