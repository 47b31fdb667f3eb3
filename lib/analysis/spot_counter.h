#pragma once

#include "analysis/hot_spots.h"

namespace jitinject::analysis {

// All the functions or lines of a profile, before any stack is counted. profile::kRows come first.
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
  SpotCounter(const profile::Profile& profile, const profile::Charger& charger, SpotTable table);
  ~SpotCounter();

  // The spots that these stacks come through.
  std::vector<HotSpot> count(std::span<const profile::StackId> stacks);

 private:
  struct AtLocation;
  class Part;
  class Sums;

  // Each of profile::kRows stands at a location of its own, after those of the profile.
  profile::LocationId location_of_row(profile::FunctionId row) const {
    return profile::LocationId{profile_.locations.size() + number_of(row)};
  }
  bool is_row(profile::LocationId location) const {
    return number_of(location) >= profile_.locations.size();
  }

  const profile::Profile& profile_;
  const profile::Charger& charger_;
  SpotTable table_;
  std::vector<std::unique_ptr<Part>> parts_;  // by slot
  std::vector<u32> rows_;                     // by spot: its place in what count() is making
};

}  // namespace jitinject::analysis
