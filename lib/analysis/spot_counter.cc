#include "analysis/spot_counter.h"

#include "base/parallel.h"

namespace jitinject::analysis {
namespace {

using profile::LocationId;
using profile::StackId;

constexpr u32 kNoRow = UINT32_MAX;

double variance_of(u64 sum, u64 samples) {
  return static_cast<double>(sum) * static_cast<double>(sum) / static_cast<double>(samples);
}

}  // namespace

// The sums of some consecutive stacks.
class SpotCounter::Part {
 public:
  explicit Part(const SpotCounter& counter)
      : counter_(counter), totals_(counter.table_.spots.size()) {}

  void add(StackId stack) {
    const profile::Profile& profile = counter_.profile_;
    profile.stacks.prefetch_after(stack);
    const profile::Totals totals = profile.stacks.totals(stack);
    const u32 mark = number_of(stack) + 1;
    const auto enter = [&](LocationId location) {
      for (const u32 spot : counter_.table_.at(location)) {
        Total& total = totals_[spot];
        const u32 last = std::exchange(total.last_stack, mark);
        if (last == 0) entered_.push_back(spot);
        if (last == mark) continue;
        // A Builder has checked the whole, so these sums need not saturate.
        total.sum = {total.sum.samples + totals.samples, total.sum.period + totals.period,
                     total.sum.weight + totals.weight};
      }
    };
    const auto locations = profile.locations_of(stack);
    if (locations.empty()) enter(counter_.no_frames_);
    for (const LocationId location : locations) enter(location);
    const u32 own = own_locations_.add(counter_.own_location(stack));
    if (own == selves_.size()) selves_.emplace_back();
    selves_[own].add(totals, profile.owner_of(stack).state);
  }

  // Leaves this part empty. `row_of` gives the HotSpot for a spot's number.
  template <class RowOf>
  void move_to(const RowOf& row_of) {
    for (const u32 spot : entered_) row_of(spot).total += std::exchange(totals_[spot], {}).sum;
    for (u32 own = 0; own < selves_.size(); ++own) {
      const LocationId location = own_locations_[own];
      selves_[own].add_to(row_of(counter_.table_.at(location).front()),
                          location == counter_.no_frames_
                              ? profile::kNoTier
                              : counter_.profile_.code_at(location).tier);
    }
    entered_.clear();
    own_locations_ = {};
    selves_.clear();
  }

 private:
  struct Total {
    profile::Totals sum;
    u32 last_stack = 0;  // its number plus 1, so that recursion counts once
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

    void add_to(HotSpot& row, profile::TierId tier) const {
      row.self += sum;
      row.weight_variance += weight_variance;
      row.period_variance += period_variance;
      for (size_t state = 0; state < states.size(); ++state) row.states[state] += states[state];
      if (tier == profile::kNoTier || sum.weight == 0) return;
      const auto known =
          std::ranges::find(row.tiers, tier, &std::pair<profile::TierId, u64>::first);
      (known == row.tiers.end() ? row.tiers.emplace_back(tier, 0) : *known).second += sum.weight;
    }
  };

  const SpotCounter& counter_;
  BigArray<Total> totals_;  // by spot
  std::vector<u32> entered_;
  Interner<LocationId> own_locations_;
  std::vector<Self> selves_;
};

SpotCounter::SpotCounter(const profile::Profile& profile, SpotTable table)
    : profile_(profile),
      table_(std::move(table)),
      no_frames_{profile.locations.size()},
      parts_(pipeline_slots()),
      rows_(table_.spots.size(), kNoRow) {
  table_.spot_numbers.push_back(0);
  table_.end_location();
  if (!profile.measure.has_waits()) return;
  for (const LocationId id : profile.locations.ids())
    distances_.append(profile.function_at(id).distance_from_program());
}

SpotCounter::~SpotCounter() = default;

// Every wait ends in the scheduler, so it counts for the innermost of the frames that are closest
// to the program.
LocationId SpotCounter::own_location(StackId stack) const {
  const auto locations = profile_.locations_of(stack);
  if (locations.empty()) return no_frames_;
  if (profile_.owner_of(stack).state == profile::State::kRunning) return locations.front();
  return std::ranges::min(locations, {}, [&](LocationId id) { return distances_[id]; });
}

std::vector<HotSpot> SpotCounter::count(std::span<const StackId> stacks) {
  std::vector<HotSpot> rows;
  rows.reserve(table_.spots.size());
  std::vector<u32> entered;  // the spot of each row
  const auto row_of = [&](u32 spot) -> HotSpot& {
    if (rows_[spot] == kNoRow) {
      rows_[spot] = rows.size();
      rows.push_back({table_.spots[spot]});
      entered.push_back(spot);
    }
    return rows[rows_[spot]];
  };

  // The parts are joined in order, since a sum of variances depends on that. Joining is serial, so
  // there are few.
  constexpr size_t kMostParts = 8;
  const size_t part_size = std::max(kBlockSize, divide_up(stacks.size(), kMostParts));
  pipeline(
      divide_up(stacks.size(), part_size),
      [&](size_t part, size_t slot) {
        if (!parts_[slot]) parts_[slot] = std::make_unique<Part>(*this);
        const std::span<const StackId> rest = stacks.subspan(part * part_size);
        for (const StackId stack : rest.first(std::min(part_size, rest.size())))
          parts_[slot]->add(stack);
      },
      [&](size_t /*part*/, size_t slot) { parts_[slot]->move_to(row_of); });
  for (const u32 spot : entered) rows_[spot] = kNoRow;
  return rows;
}

}  // namespace jitinject::analysis
