#include "analysis/hot_spots.h"

#include "profile/function_table.h"

namespace jitinject::analysis {
namespace {

using profile::FunctionTable;
using profile::Identity;
using profile::Location;
using profile::Profile;

double variance_of(u64 sum, u64 samples) {
  return static_cast<double>(sum) * static_cast<double>(sum) / static_cast<double>(samples);
}

// All the functions or lines of a profile, before any stack is counted.
struct Places {
  std::vector<HotSpot> spots;
  std::vector<std::vector<u32>> at_location;  // innermost first
};

class Adder {
 public:
  Adder(const Profile& profile, const FunctionTable& functions, Places places)
      : profile_(profile),
        places_(std::move(places)),
        last_stack_(places_.spots.size() + 1, kNone) {
    places_.spots.push_back({{.name = "[no frames]"}});
    for (u32 id = 0; id < profile.locations.size(); ++id) {
      const Location& location = profile.locations[id];
      const FunctionTable::Entry& entry = functions.at(location, location.lines.back());
      tiers_.push_back(&entry.tier);
      claims_.push_back(claim_to_a_wait(functions[entry.function], entry.tier));
    }
  }

  void add(u32 stack) {
    const profile::Totals& totals = profile_.stacks.totals[stack];
    const profile::State state = profile_.owner_of(stack).state;
    const Words locations = profile_.locations_of(stack);
    if (locations.empty()) {
      add_self(enter(places_.spots.size() - 1, stack), totals, state);
      return;
    }
    for (const u32 location : locations) {
      for (const u32 spot : places_.at_location[location]) enter(spot, stack);
    }
    const u32 own =
        state == profile::State::kRunning
            ? locations.front()
            : std::ranges::max(locations, {}, [&](u32 location) { return claims_[location]; });
    HotSpot& spot = places_.spots[places_.at_location[own].front()];
    add_self(spot, totals, state);
    if (!tiers_[own]->empty() && totals.weight != 0) spot.tiers[*tiers_[own]] += totals.weight;
  }

  // Of the stacks that were added since the last call.
  std::vector<HotSpot> take() {
    std::ranges::sort(entered_);
    std::vector<HotSpot> spots;
    for (const u32 id : std::exchange(entered_, {})) {
      spots.push_back(std::exchange(places_.spots[id], {places_.spots[id].identity}));
      last_stack_[id] = kNone;
    }
    return spots;
  }

 private:
  static constexpr u32 kNone = UINT32_MAX;

  // Every wait ends in the scheduler, so it counts for the innermost frame that is most likely the
  // program's own.
  static u8 claim_to_a_wait(const Identity& function, const std::string& tier) {
    if (function.kind == profile::CodeKind::kJit)
      return tier.empty() && function.file.empty() ? 2 : 3;
    return function.kind == profile::CodeKind::kNative;
  }

  HotSpot& enter(u32 id, u32 stack) {
    const u32 last = std::exchange(last_stack_[id], stack);
    if (last == kNone) entered_.push_back(id);
    if (last != stack) places_.spots[id].total += profile_.stacks.totals[stack];
    return places_.spots[id];
  }

  static void add_self(HotSpot& spot, const profile::Totals& totals, profile::State state) {
    // Waits are measured and not sampled. Their jitter is taken to be that of sampling this often.
    constexpr double kWaitingStep = 1e6;  // nanoseconds
    spot.self += totals;
    spot.states[static_cast<size_t>(state)] += totals.weight;
    spot.weight_variance += state == profile::State::kRunning
                                ? variance_of(totals.weight, totals.samples)
                                : static_cast<double>(totals.weight) * kWaitingStep;
    spot.period_variance += variance_of(totals.period, totals.samples);
  }

  const Profile& profile_;
  Places places_;
  std::vector<const std::string*> tiers_;  // by location
  std::vector<u8> claims_;                 // by location
  std::vector<u32> last_stack_;            // by spot
  std::vector<u32> entered_;
};

Places functions_in(const Profile& profile, const FunctionTable& functions) {
  Places places;
  for (u32 id = 0; id < functions.size(); ++id) places.spots.push_back({functions[id]});
  for (u32 id = 0; id < profile.locations.size(); ++id) {
    const Location& location = profile.locations[id];
    places.at_location.push_back({functions.at(location, location.lines.back()).function});
  }
  return places;
}

Places lines_in(const Profile& profile, const FunctionTable& functions) {
  // A native function's copies, inlined or not, share their lines.
  profile::Interner<Identity> owners;
  std::vector<u32> owner_of(functions.size());
  for (u32 id = 0; id < functions.size(); ++id) {
    Identity identity = functions[id];
    if (identity.kind != profile::CodeKind::kJit) identity.variant.clear();
    owner_of[id] = owners.add(std::move(identity));
  }

  Places places{{}, std::vector<std::vector<u32>>(profile.locations.size())};
  std::map<std::tuple<u32, std::string_view, u32>, u32> numbers;
  const auto spot_at = [&](u32 owner, std::string_view file, u32 line) {
    if (line == 0 || file.empty()) std::tie(file, line) = std::pair("", 0);
    const auto [entry, is_new] = numbers.try_emplace({owner, file, line}, places.spots.size());
    if (!is_new) return entry->second;
    Identity& identity = places.spots.emplace_back(HotSpot{owners[owner]}).identity;
    identity.line = line;
    if (line != 0) identity.file = file;
    return entry->second;
  };
  for (u32 id = 0; id < profile.locations.size(); ++id) {
    const Location& location = profile.locations[id];
    for (const profile::Line& line : location.lines) {
      places.at_location[id].push_back(spot_at(owner_of[functions.at(location, line).function],
                                               profile.functions[line.function].file, line.number));
    }
  }
  return places;
}

void sort_by(Order order, std::vector<HotSpot>& spots) {
  const auto key = [&](const HotSpot& spot) {
    const auto [first, second] = order == Order::kSelf
                                     ? std::pair(spot.self.weight, spot.total.weight)
                                     : std::pair(spot.total.weight, spot.self.weight);
    return std::tuple<u64, u64, const std::string&, const std::string&, u32>(
        ~first, ~second, spot.identity.name, spot.identity.file, spot.identity.line);
  };
  std::ranges::stable_sort(spots, {}, key);
}

}  // namespace

std::vector<HotSpot> hot_functions(const Profile& profile) {
  const FunctionTable functions(profile);
  Adder adder(profile, functions, functions_in(profile, functions));
  for (const profile::Thread& thread : profile::threads_of(profile)) {
    if (profile.has_waits && thread.is_idle) continue;
    for (const u32 stack : thread.stacks) adder.add(stack);
  }
  return adder.take();
}

Top rank(const Profile& profile, bool by_lines, Order order) {
  const FunctionTable functions(profile);
  Adder adder(profile, functions, (by_lines ? lines_in : functions_in)(profile, functions));
  Top top{Measure::of(profile), profile.total, by_lines};
  if (!profile.has_waits) {
    for (u32 stack = 0; stack < profile.stacks.size(); ++stack) adder.add(stack);
    sort_by(order, top.spots = adder.take());
    return top;
  }
  top.threads = profile::threads_of(profile);
  for (size_t thread = 0; thread < top.threads.size(); ++thread) {
    for (const u32 stack : top.threads[thread].stacks) adder.add(stack);
    std::vector<HotSpot> spots = adder.take();
    sort_by(order, spots);
    for (HotSpot& spot : spots) top.spots.emplace_back(std::move(spot)).thread = thread;
  }
  return top;
}

}  // namespace jitinject::analysis
