#include "analysis/spot_counter.h"

#include "base/parallel.h"

namespace jitinject::analysis {
namespace {

constexpr u32 kNoRow = UINT32_MAX;

double variance_of(u64 sum, u64 samples) {
  return static_cast<double>(sum) * static_cast<double>(sum) / static_cast<double>(samples);
}

// Every wait ends in the scheduler, so it counts for the innermost frame that is most likely the
// program's own.
u8 claim_to_a_wait(const profile::Identity& function, const std::string& tier) {
  if (function.kind == profile::CodeKind::kJit)
    return tier.empty() && function.file.empty() ? 2 : 3;
  return function.kind == profile::CodeKind::kNative;
}

}  // namespace

// The sums of some consecutive stacks.
class SpotCounter::Part {
 public:
  explicit Part(const SpotCounter& counter)
      : counter_(counter), totals_(counter.places_.spots.size()) {}

  void add(u32 stack) {
    const profile::Profile& profile = counter_.profile_;
    profile.stacks.prefetch_after(stack);
    const profile::Totals totals = profile.stacks.totals[stack];
    const Words locations = profile.locations_of(stack);
    for (const u32 location : locations.empty() ? Words(&counter_.no_frames_, 1) : locations) {
      for (const u32 spot : counter_.places_.at(location)) {
        Total& total = totals_[spot];
        const u32 last = std::exchange(total.after_last_stack, stack + 1);
        if (last == 0) entered_.push_back(spot);
        if (last != stack + 1) total.sum += totals;
      }
    }
    const u32 own = own_locations_.add(counter_.own_location(stack));
    if (own == selves_.size()) selves_.emplace_back();
    selves_[own].add(totals, profile.owner_of(stack).state);
  }

  // Leaves it empty. `spot_of` gives the HotSpot with a number.
  template <class SpotOf>
  void move_to(const SpotOf& spot_of) {
    for (const u32 spot : entered_) spot_of(spot).total += std::exchange(totals_[spot], {}).sum;
    for (u32 own = 0; own < selves_.size(); ++own) {
      const u32 location = own_locations_[own];
      selves_[own].add_to(spot_of(counter_.places_.at(location).front()),
                          counter_.tiers_[location]);
    }
    entered_.clear();
    own_locations_ = {};
    selves_.clear();
  }

 private:
  struct Total {
    profile::Totals sum;
    u32 after_last_stack = 0;
  };

  struct Self {
    profile::Totals sum;
    double weight_variance = 0;
    double period_variance = 0;
    decltype(HotSpot::states) states{};

    void add(const profile::Totals& totals, profile::State state) {
      // Waits are measured and not sampled. Their jitter is taken to be that of sampling this
      // often.
      constexpr double kWaitingStep = 1e6;  // nanoseconds
      sum += totals;
      states[static_cast<size_t>(state)] += totals.weight;
      weight_variance += state == profile::State::kRunning
                             ? variance_of(totals.weight, totals.samples)
                             : static_cast<double>(totals.weight) * kWaitingStep;
      period_variance += variance_of(totals.period, totals.samples);
    }

    void add_to(HotSpot& spot, std::string_view tier) const {
      spot.self += sum;
      spot.weight_variance += weight_variance;
      spot.period_variance += period_variance;
      for (size_t state = 0; state < states.size(); ++state) spot.states[state] += states[state];
      if (!tier.empty() && sum.weight != 0) spot.tiers[std::string(tier)] += sum.weight;
    }
  };

  const SpotCounter& counter_;
  BigArray<Total> totals_;  // by spot
  std::vector<u32> entered_;
  profile::Interner<u32> own_locations_;
  std::vector<Self> selves_;
};

SpotCounter::SpotCounter(const profile::Profile& profile, const profile::FunctionTable& functions,
                         Places places)
    : profile_(profile),
      places_(std::move(places)),
      no_frames_(profile.locations.size()),
      tiers_(no_frames_ + 1),
      claims_(no_frames_),
      parts_(pipeline_slots()),
      rows_(places_.spots.size() + 1, kNoRow) {
  places_.spot_numbers.push_back(places_.spots.size());
  places_.end_location();
  places_.spots.push_back({.name = "[no frames]"});
  parallel_blocks(profile.locations.size(), [&](size_t begin, size_t end) {
    for (size_t id = begin; id < end; ++id) {
      const profile::Location& location = profile.locations[id];
      const profile::FunctionTable::Entry& entry = functions.at(location, location.lines.back());
      tiers_[id] = entry.tier;
      claims_[id] = claim_to_a_wait(functions[entry.function], entry.tier);
    }
  });
}

SpotCounter::~SpotCounter() = default;

u32 SpotCounter::own_location(u32 stack) const {
  const Words locations = profile_.locations_of(stack);
  if (locations.empty()) return no_frames_;
  if (profile_.owner_of(stack).state == profile::State::kRunning) return locations.front();
  return std::ranges::max(locations, {}, [&](u32 location) { return claims_[location]; });
}

std::vector<HotSpot> SpotCounter::count(Words stacks) {
  std::vector<HotSpot> rows;
  rows.reserve(places_.spots.size());
  std::vector<u32> entered;  // the spot of each row
  const auto spot_of = [&](u32 spot) -> HotSpot& {
    if (rows_[spot] == kNoRow) {
      rows_[spot] = rows.size();
      rows.push_back({places_.spots[spot]});
      entered.push_back(spot);
    }
    return rows[rows_[spot]];
  };

  // The parts are joined in order, since a sum of variances depends on that. Few keep it short.
  constexpr size_t kMostParts = 8;
  const size_t part_size = std::max(kBlockSize, divide_up(stacks.size(), kMostParts));
  pipeline(
      divide_up(stacks.size(), part_size),
      [&](size_t part, size_t slot) {
        if (!parts_[slot]) parts_[slot] = std::make_unique<Part>(*this);
        const Words rest = stacks.subspan(part * part_size);
        for (const u32 stack : rest.first(std::min(part_size, rest.size())))
          parts_[slot]->add(stack);
      },
      [&](size_t /*part*/, size_t slot) { parts_[slot]->move_to(spot_of); });

  // In place, because with a row for each line a copy would be most of the run's memory.
  std::vector<u32> sorted = entered;
  std::ranges::sort(sorted);
  for (u32 row = 0; row < rows.size(); ++row) {
    const u32 from = std::exchange(rows_[sorted[row]], kNoRow);
    if (from == row) continue;
    std::swap(rows[row], rows[from]);
    entered[from] = entered[row];
    rows_[entered[from]] = from;
  }
  return rows;
}

}  // namespace jitinject::analysis
