#pragma once

#include "analysis/hot_spots.h"

namespace jitinject::analysis {

// All the functions or lines of a profile, before any stack is counted. The first is kNoFrames.
struct SpotTable {
  std::vector<Spot> spots;
  // The spots of all locations, end to end and each one's innermost first, and where each begins.
  std::vector<u32> spot_numbers;
  std::vector<u32> firsts{0};

  void end_location() { firsts.push_back(spot_numbers.size()); }
  Words at(profile::LocationId location) const {
    const u32 first = firsts[number_of(location)];
    return Words(spot_numbers).subspan(first, firsts[number_of(location) + 1] - first);
  }
};

// Adds up stacks by the spots that they come through.
class SpotCounter {
 public:
  SpotCounter(const profile::Profile& profile, SpotTable table);
  ~SpotCounter();

  // The spots that these stacks come through.
  std::vector<HotSpot> count(std::span<const profile::StackId> stacks);

 private:
  class Part;

  // The location whose self time the stack is.
  profile::LocationId own_location(profile::StackId stack) const;

  const profile::Profile& profile_;
  SpotTable table_;
  profile::LocationId no_frames_;  // one past the profile's, for stacks that have no location
  ById<profile::LocationId, u8> distances_;   // from the program; only with waits
  std::vector<std::unique_ptr<Part>> parts_;  // by slot
  std::vector<u32> rows_;                     // by spot: its place in what count() is making
};

}  // namespace jitinject::analysis
