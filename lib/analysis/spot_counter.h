#pragma once

#include "analysis/hot_spots.h"
#include "profile/function_table.h"

namespace jitinject::analysis {

// All the functions or lines of a profile, before any stack is counted.
struct Places {
  std::vector<profile::Identity> spots;
  // The spots of all locations, end to end and each one's innermost first, and where each begins.
  std::vector<u32> spot_numbers;
  std::vector<u32> firsts{0};

  void end_location() { firsts.push_back(spot_numbers.size()); }
  Words at(u32 location) const {
    return Words(spot_numbers).subspan(firsts[location], firsts[location + 1] - firsts[location]);
  }
};

// Adds up stacks by the spots that they come through.
class SpotCounter {
 public:
  SpotCounter(const profile::Profile& profile, const profile::FunctionTable& functions,
              Places places);
  ~SpotCounter();

  // The spots that these stacks come through, in the order of Places::spots.
  std::vector<HotSpot> count(Words stacks);

 private:
  class Part;

  u32 own_location(u32 stack) const;

  const profile::Profile& profile_;
  // Stacks without frames are at one more location, which is one more spot.
  Places places_;
  u32 no_frames_;
  std::vector<std::string_view> tiers_;       // by location
  std::vector<u8> claims_;                    // by location
  std::vector<std::unique_ptr<Part>> parts_;  // by slot
  std::vector<u32> rows_;                     // by spot: its place in what count() is making
};

}  // namespace jitinject::analysis
