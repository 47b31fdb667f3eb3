#include "base/zone_walk.h"

#include <atomic>

#include "catch.h"

namespace jitinject {
namespace {

struct Starts {
  std::vector<u64> offsets;
  u64 end = 0;
};

// Each record is its own length in one byte, and then bytes that look like lengths too. 0 is
// damage.
struct Records {
  explicit Records(Dice& dice) : bytes(dice.below(5)), first(bytes.size()) {
    for (u64 count = dice.below(200); count > 0; --count) {
      starts.push_back(bytes.size());
      bytes.push_back(1 + dice.below(dice.below(4) ? 8 : 200));
      while (bytes.size() < starts.back() + bytes[starts.back()]) bytes.push_back(dice.below(9));
    }
  }

  Starts walk(u64 start, u64 zone_end) const {
    Starts found{{}, start};
    for (; found.end < zone_end; found.end += bytes[found.end]) {
      if (bytes[found.end] == 0) throw Error("records", found.end, "damaged");
      found.offsets.push_back(found.end);
    }
    return found;
  }

  template <class Guess>
  std::vector<u64> walk_in_zones(u64 zone_size, const Guess& guess) {
    std::vector<u64> all;
    with_threads(4, [&] {
      const auto counted_walk = [&](u64 start, u64 zone_end) {
        ++walks;
        return walk(start, zone_end);
      };
      for (const Starts& part :
           walk_zones<Starts>({first, bytes.size()}, zone_size, guess, counted_walk))
        all.insert(all.end(), part.offsets.begin(), part.offsets.end());
    });
    return all;
  }

  std::optional<u64> true_start_in(Range zone) const {
    const auto start = std::ranges::lower_bound(starts, zone.begin);
    return start != starts.end() && *start < zone.end ? std::optional(*start) : std::nullopt;
  }

  Buffer bytes;
  u64 first;
  std::vector<u64> starts;
  std::atomic<u64> walks = 0;
};

}  // namespace

TEST_CASE("a walk in zones finds each record once, however wrong the guesses are") {
  for (u64 seed = 0; seed < 200; ++seed) {
    Dice dice(seed);
    Records records(dice);
    const auto guess = [&](Range zone) {
      Dice own(seed + zone.begin);
      if (own.below(3) == 0) return records.true_start_in(zone);
      return own.below(4) ? std::optional(zone.begin + own.below(zone.size())) : std::nullopt;
    };
    CAPTURE(seed);
    REQUIRE(records.walk_in_zones(1 + dice.below(100), guess) == records.starts);
  }
}

TEST_CASE("a zone whose start is guessed rightly is walked once") {
  Dice dice(2);
  Records records(dice);
  constexpr u64 kZoneSize = 256;  // No record spans a whole zone.
  const auto guess = [&](Range zone) { return records.true_start_in(zone); };
  REQUIRE(records.walk_in_zones(kZoneSize, guess) == records.starts);
  REQUIRE(records.walks > 2);
  REQUIRE(records.walks <= divide_up(records.bytes.size() - records.first, kZoneSize));
}

TEST_CASE("a walk in zones reports the first damage, and none that a wrong guess runs into") {
  Dice dice(2);
  Records records(dice);
  const u64 damage = records.starts[records.starts.size() / 2];
  records.bytes[damage] = records.bytes[records.starts.back()] = 0;
  const auto guess = [](Range zone) { return std::optional(zone.begin); };
  REQUIRE_THROWS_WITH(records.walk_in_zones(16, guess), Error("records", damage, "damaged").what());
}

}  // namespace jitinject
