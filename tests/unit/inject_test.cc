#include "catch.h"
#include "inject/answer_cache.h"
#include "inject/word_filter.h"

namespace jitinject::inject {

TEST_CASE("the vector filter finds the same words as the plain loop") {
  for (u64 seed = 0; seed < 300; ++seed) {
    Dice dice(seed);
    std::vector<Range> ranges(1 + dice.below(6));
    for (Range& range : ranges)
      range = Range::sized(dice.below(u64{1} << (20 + dice.below(36))),
                           1 + dice.below(u64{1} << dice.below(50)));
    const u64 mask = seed % 2 ? UINT64_MAX : (u64{1} << (39 + dice.below(10))) - 1;
    std::vector<u64> words(dice.below(300));
    for (u64& word : words) {
      const Range near = ranges[dice.below(ranges.size())];
      word = ((dice.below(2) ? near.begin : near.end) + dice.below(5) - 2) ^
             (dice.below(3) << (16 * dice.below(4)));
    }

    const WordFilter filter(ranges, mask);
    std::vector<u32> fast(words.size());
    std::vector<u32> plain(words.size());
    fast.resize(filter.select(array_bytes(words), fast.data()));
    plain.resize(filter.select_plainly(array_bytes(words), sizeof(u64), plain.data()));
    CAPTURE(seed);
    REQUIRE(fast == plain);
    for (u32 index = 0; index < words.size(); ++index) {
      const bool is_wanted = std::ranges::any_of(
          ranges, [&](Range range) { return range.contains(words[index] & mask); });
      REQUIRE((!is_wanted || std::ranges::binary_search(fast, index)));
    }
  }
}

TEST_CASE("a cached answer is never used at a time for which it does not hold") {
  Dice dice(1);
  size_t used = 0;
  for (int trial = 0; trial < 20000; ++trial) {
    const u64 scale = u64{4} << dice.below(40);
    const Ticks ticks(Range::sized(dice.below(scale), dice.below(scale)));
    const Range valid = Range::sized(dice.below(scale), dice.below(scale));
    const u64 time = (dice.below(2) ? valid.begin : valid.end) +
                     dice.below(1 + (scale >> dice.below(20))) - (scale >> 16);
    if (!ticks.within(valid).contains(ticks.of(time))) continue;
    ++used;
    REQUIRE(valid.contains(time));
  }
  REQUIRE(used > 1000);
}

TEST_CASE("an answer keeps its address_class and offset") {
  for (u8 number = 0; number < model::kAddressClassCount; ++number) {
    const auto address_class = static_cast<model::AddressClass>(number);
    const Answer answer = Answer(address_class, 0).plus(9);
    REQUIRE((answer.address_class() == address_class && !answer.moves()));
    REQUIRE((answer.is_named() == model::is_named(address_class) &&
             answer.is_jit() == model::is_jit(address_class)));
  }
  const Answer moved = Answer(model::AddressClass::kFromPerfMap, 0x7000'0000).plus(9);
  REQUIRE((moved.address_class() == model::AddressClass::kFromPerfMap &&
           moved.offset() == 0x7000'0009));
}

}  // namespace jitinject::inject
