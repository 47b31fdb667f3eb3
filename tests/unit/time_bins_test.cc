#include "page/time_bins.h"

#include <array>
#include <vector>

#include "base/parallel.h"
#include "catch.h"

namespace jitinject::page {
namespace {

std::vector<u64> weights_by_bin(const TimeBins& bins, u32 stack) {
  std::vector<u64> weights(((bins.duration() - 1) / bins.width()) + 1);
  for (const TimeBins::Cell& cell : bins.cells_of(stack)) {
    for (u32 step = 0; step < cell.count; ++step) weights.at(cell.first + step) += cell.weight;
  }
  return weights;
}

TEST_CASE("each bin has the part of each wait that lies in it, however few cells are allowed") {
  constexpr u32 kStacks = 5;
  constexpr Range kSpan{7'000'000, 7'100'003};
  for (const size_t most_cells : {5, 60, 1000, 100'000}) {
    Dice dice(most_cells);
    TimeBins bins({kSpan}, most_cells);
    std::array<std::vector<Range>, kStacks> waits;
    std::array<std::vector<std::pair<u32, Range>>, 50> parts;
    for (int count = 0; count < 600; ++count) {
      const u32 stack = dice.below(kStacks);
      const u64 begin = kSpan.begin + dice.below(kSpan.size());
      const Range wait = Range::sized(begin, 1 + (count % 2 ? 0 : dice.below(kSpan.end - begin)));
      parts[count % parts.size()].emplace_back(stack, waits[stack].emplace_back(wait));
    }
    with_threads(4, [&] {
      bins.fill(parts.size(), [&](size_t part, const TimeBins::Add& add) {
        for (const auto& [stack, wait] : parts[part]) add(stack, wait, wait.size());
      });
    });

    size_t cells = 0;
    for (u32 stack = 0; stack < kStacks; ++stack) {
      const std::vector<u64> weights = weights_by_bin(bins, stack);
      std::vector<u64> expected(weights.size());
      for (size_t bin = 0; bin < expected.size(); ++bin) {
        for (Range part : waits[stack]) {
          part.intersect(Range::sized(kSpan.begin + (bin * bins.width()), bins.width()));
          if (!part.empty()) expected[bin] += part.size();
        }
      }
      REQUIRE(weights == expected);
      cells += bins.cells_of(stack).size();
    }
    REQUIRE(cells <= most_cells);
    REQUIRE((bins.width() == 50) == (most_cells == 100'000));
  }
}

TEST_CASE("spans that overlap share their bins, and others follow without a gap") {
  constexpr u64 kLate = u64{1} << 62;
  TimeBins bins({{kLate, kLate + 2}, {}, {11, 14}, {10, 12}}, 100);
  bins.fill(1, [](size_t /*part*/, const TimeBins::Add& add) {
    add(0, Range::sized(kLate + 1, 1), 7);
    add(0, Range::sized(11, 1), 3);
  });
  REQUIRE(bins.offsets() == std::vector<u64>{0, 4});
  REQUIRE(weights_by_bin(bins, 0) == std::vector<u64>{0, 3, 0, 0, 0, 7});
}

}  // namespace
}  // namespace jitinject::page
