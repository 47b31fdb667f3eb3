#include "analysis/spot_counter.h"

#include "analysis/sums_by.h"
#include "base/parallel.h"

namespace jitinject::analysis {
namespace {

using profile::FunctionId;
using profile::LocationId;
using profile::StackId;

constexpr u32 kNoRow = UINT32_MAX;
constexpr size_t kCopiedSpots = 4;  // see Part::enter()

// A location, and one of the calls that are inlined there.
using CallSite = std::tuple<LocationId, u32>;

double variance_of(u64 sum, u64 samples) {
  return static_cast<double>(sum) * static_cast<double>(sum) / static_cast<double>(samples);
}

}  // namespace

// What ends at one location, and what is charged to it.
struct SpotCounter::AtLocation {
  profile::Totals self;
  profile::Totals cost;
  double weight_variance = 0;
  double period_variance = 0;
  Causes causes{};
  decltype(HotSpot::states) states{};

  void charge(const profile::Totals& totals, profile::Cause cause, profile::State state) {
    cost += totals;
    causes[static_cast<size_t>(cause)] += totals.weight;
    states[static_cast<size_t>(state)] += totals.weight;
    if (state != profile::State::kRunning) return;
    weight_variance += variance_of(totals.weight, totals.samples);
    period_variance += variance_of(totals.period, totals.samples);
  }

  void add_to(HotSpot& row, profile::TierId tier) const {
    row.self += self;
    row.cost += cost;
    row.weight_variance += weight_variance;
    row.period_variance += period_variance;
    std::ranges::transform(row.causes, causes, row.causes.begin(), std::plus{});
    std::ranges::transform(row.states, states, row.states.begin(), std::plus{});
    if (tier == profile::kNoTier || self.weight == 0) return;
    const auto known = std::ranges::find(row.tiers, tier, &std::pair<profile::TierId, u64>::first);
    (known == row.tiers.end() ? row.tiers.emplace_back(tier, 0) : *known).second += self.weight;
  }
};

// The result of one count(), to which the parts are added in turn.
class SpotCounter::Sums {
 public:
  explicit Sums(SpotCounter& counter) : counter_(counter) {
    spots_.reserve(counter.table_.spots.size());
  }

  void add_total(u32 spot, const profile::Totals& totals) { of(spot).total += totals; }

  void add(CallSite site, const AtLocation& sums) {
    const auto [id, call] = site;
    const u32 spot = counter_.table_.at(id)[call];
    const profile::Profile& profile = counter_.profile_;
    sums.add_to(of(spot), counter_.is_row(id) ? profile::kNoTier : profile.code_at(id).tier);
    if (counter_.is_row(id)) return;
    const profile::Frame frame = profile.call_at(profile.locations[id], call);
    if (frame.line != 0 && frame.file != profile::kNoFile && sums.cost.weight > 0)
      lines_[{spot, frame.file, frame.line}] += sums.cost.weight;
  }

  void add_call(CallSite from, FunctionId callee, u64 weight) {
    calls_[{counter_.table_.at(get<0>(from))[get<1>(from)], callee}] += weight;
  }

  // Ties go by what a row shows, so they do not depend on how the profile was read.
  std::vector<HotSpot> finish() && {
    const profile::Profile& profile = counter_.profile_;
    lines_.for_each([&](const auto& key, u64 weight) {
      const auto [spot, file, line] = key;
      HotSpot& hot = of(spot);
      hot.lines.push_back({{hot.spot.function, file, line}, weight});
    });
    for (HotSpot& hot : spots_) {
      std::ranges::sort(hot.lines, {}, [&](const std::pair<profile::Frame, u64>& line) {
        return std::tuple(~line.second, line.first.line,
                          std::string_view(profile.files[line.first.file]));
      });
    }
    calls_.for_each([&](const auto& key, u64 weight) {
      const auto [spot, callee] = key;
      HotSpot& hot = of(spot);
      if (std::tie(weight, profile.functions[hot.largest_call].name) <=
          std::tie(hot.largest_call_cost, profile.functions[callee].name))
        return;
      hot.largest_call = callee;
      hot.largest_call_cost = weight;
    });
    for (const u32 spot : entered_) counter_.rows_[spot] = kNoRow;
    return std::move(spots_);
  }

 private:
  HotSpot& of(u32 spot) {
    u32& row = counter_.rows_[spot];
    if (row == kNoRow) {
      row = spots_.size();
      spots_.push_back({counter_.table_.spots[spot]});
      entered_.push_back(spot);
    }
    return spots_[row];
  }

  SpotCounter& counter_;
  std::vector<HotSpot> spots_;
  std::vector<u32> entered_;  // the number of each of those
  SumsBy<std::tuple<u32, profile::FileId, u32>, u64> lines_;
  SumsBy<std::tuple<u32, FunctionId>, u64> calls_;
};

// The sums of some consecutive stacks.
class SpotCounter::Part {
 public:
  explicit Part(const SpotCounter& counter)
      : counter_(counter), totals_(counter.table_.spots.size()) {}

  void add(StackId stack) {
    const profile::Profile& profile = counter_.profile_;
    profile.stacks.prefetch_after(stack);
    const profile::Totals totals = profile.stacks.totals(stack);
    const auto locations = profile.locations_of(stack);
    for (const LocationId location : locations) enter(location);

    const profile::Charge charge = counter_.charger_.charge(stack);
    const CallSite charged{
        charge.is_to_row() ? counter_.location_of_row(charge.function) : locations[charge.depth],
        charge.inner_calls};
    const profile::State state = profile.owner_of(stack).state;
    CallSite own = charged;
    if (state == profile::State::kRunning)
      own = {locations.empty() ? counter_.location_of_row(profile::kNoFrames) : locations.front(),
             0};
    if (charge.is_to_row()) enter(get<0>(charged));
    if (locations.empty()) enter(get<0>(own));
    add_to_entered(stack, totals);

    AtLocation& at_charged = at_locations_[charged];
    at_charged.charge(totals, charge.cause, state);
    (own == charged ? at_charged : at_locations_[own]).self += totals;
    if (charge.call != profile::kNoFrames)
      calls_[{get<0>(charged), get<1>(charged), charge.call}] += totals.weight;
  }

  // Leaves this part empty.
  void move_to(Sums& sums) {
    for (const u32 spot : entered_) sums.add_total(spot, std::exchange(totals_[spot], {}).sum);
    entered_.clear();
    std::exchange(at_locations_, {}).for_each([&](CallSite site, const AtLocation& there) {
      sums.add(site, there);
    });
    std::exchange(calls_, {}).for_each([&](const auto& call, u64 weight) {
      sums.add_call({get<0>(call), get<1>(call)}, get<2>(call), weight);
    });
  }

 private:
  struct Total {
    profile::Totals sum;
    u32 last_stack = 0;  // its number plus 1, so that recursion counts once
  };

  // A loop over each location's few spots would be mispredicted at its end. So we copy a fixed
  // number of them, of which only the location's own count.
  void enter(LocationId location) {
    const Words spots = counter_.table_.at(location);
    if (in_stack_.size() < depth_ + spots.size() + kCopiedSpots)
      in_stack_.resize(2 * (depth_ + spots.size() + kCopiedSpots));
    std::memcpy(&in_stack_[depth_], spots.data(), kCopiedSpots * sizeof(u32));
    if (spots.size() > kCopiedSpots) std::ranges::copy(spots, &in_stack_[depth_]);
    depth_ += spots.size();
  }

  void add_to_entered(StackId stack, const profile::Totals& totals) {
    const u32 mark = number_of(stack) + 1;
    for (const u32 spot : Words(in_stack_).first(std::exchange(depth_, 0))) {
      Total& total = totals_[spot];
      const u32 last = std::exchange(total.last_stack, mark);
      if (last == 0) entered_.push_back(spot);
      const u64 times = last != mark;
      // A Builder has checked the whole, so these sums need not saturate.
      total.sum = {total.sum.samples + (times * totals.samples),
                   total.sum.period + (times * totals.period),
                   total.sum.weight + (times * totals.weight)};
    }
  }

  const SpotCounter& counter_;
  std::vector<u32> in_stack_;  // Its first `depth_` are the spots of the stack at hand.
  size_t depth_ = 0;
  BigArray<Total> totals_;  // by spot
  std::vector<u32> entered_;
  SumsBy<CallSite, AtLocation> at_locations_;
  SumsBy<std::tuple<LocationId, u32, FunctionId>, u64> calls_;
};

SpotCounter::SpotCounter(const profile::Profile& profile, const profile::Charger& charger,
                         SpotTable table)
    : profile_(profile),
      charger_(charger),
      table_(std::move(table)),
      parts_(pipeline_slots()),
      rows_(table_.spots.size(), kNoRow) {
  for (u32 row = 0; row < profile::kRows.size(); ++row) {
    table_.spot_numbers.push_back(row);
    table_.end_location();
  }
  table_.spot_numbers.resize(table_.spot_numbers.size() + kCopiedSpots);
}

SpotCounter::~SpotCounter() = default;

std::vector<HotSpot> SpotCounter::count(std::span<const StackId> stacks) {
  // The parts are joined in order, since a sum of variances depends on that. Joining is serial, so
  // there are few.
  constexpr size_t kMostParts = 8;
  const size_t part_size = std::max(kBlockSize, divide_up(stacks.size(), kMostParts));
  Sums sums(*this);
  pipeline(
      divide_up(stacks.size(), part_size),
      [&](size_t part, size_t slot) {
        if (!parts_[slot]) parts_[slot] = std::make_unique<Part>(*this);
        const std::span<const StackId> rest = stacks.subspan(part * part_size);
        for (const StackId stack : rest.first(std::min(part_size, rest.size())))
          parts_[slot]->add(stack);
      },
      [&](size_t /*part*/, size_t slot) { parts_[slot]->move_to(sums); });
  return std::move(sums).finish();
}

}  // namespace jitinject::analysis
