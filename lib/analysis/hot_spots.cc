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

void add_self(HotSpot& spot, const profile::Totals& totals) {
  spot.self += totals;
  spot.weight_variance += variance_of(totals.weight, totals.samples);
  spot.period_variance += variance_of(totals.period, totals.samples);
}

// `spots_at` has those of each location, innermost first.
std::vector<HotSpot> add_up(const Profile& profile, const FunctionTable& functions,
                            std::vector<HotSpot> spots,
                            const std::vector<std::vector<u32>>& spots_at) {
  HotSpot frameless{{.name = "[no frames]"}};
  std::vector<u64> weight_at(profile.locations.size());
  std::vector<u32> last_stack(spots.size(), UINT32_MAX);
  for (u32 stack = 0; stack < profile.stacks.size(); ++stack) {
    const profile::Totals& totals = profile.stacks.totals[stack];
    const Words locations = profile.locations_of(stack);
    if (locations.empty()) {
      add_self(frameless, totals);
      continue;
    }
    add_self(spots[spots_at[locations.front()].front()], totals);
    weight_at[locations.front()] += totals.weight;
    for (const u32 location : locations) {
      for (const u32 spot : spots_at[location]) {
        if (std::exchange(last_stack[spot], stack) != stack) spots[spot].total += totals;
      }
    }
  }
  for (u32 id = 0; id < weight_at.size(); ++id) {
    const Location& location = profile.locations[id];
    const std::string& tier = functions.at(location, location.lines.back()).tier;
    if (weight_at[id] != 0 && !tier.empty())
      spots[spots_at[id].front()].tiers[tier] += weight_at[id];
  }
  frameless.total = frameless.self;
  spots.push_back(std::move(frameless));
  std::erase_if(spots, [](const HotSpot& spot) { return spot.total.samples == 0; });
  return spots;
}

std::vector<HotSpot> hot_lines(const Profile& profile) {
  const FunctionTable functions(profile);
  std::vector<HotSpot> spots;
  std::map<std::tuple<u32, std::string_view, u32>, u32> numbers;
  profile::Interner<Identity> owners;
  std::vector<std::optional<u32>> owner_of(functions.size());
  std::vector<std::vector<u32>> spots_at(profile.locations.size());
  for (u32 id = 0; id < profile.locations.size(); ++id) {
    const Location& location = profile.locations[id];
    for (const profile::Line& line : location.lines) {
      const u32 function = functions.at(location, line).function;
      const std::string& file = profile.functions[line.function].file;
      const bool has_line = line.number != 0 && !file.empty();
      std::optional<u32>& owner = owner_of[function];
      if (!owner) {
        // A native function's copies, inlined or not, share their lines.
        Identity identity = functions[function];
        if (identity.kind != profile::CodeKind::kJit) identity.variant.clear();
        owner = owners.add(std::move(identity));
      }
      const auto [entry, is_new] = numbers.try_emplace(
          {*owner, has_line ? std::string_view(file) : "", has_line ? line.number : 0},
          spots.size());
      if (is_new) {
        Identity& identity = spots.emplace_back(HotSpot{owners[*owner]}).identity;
        identity.line = has_line ? line.number : 0;
        if (has_line) identity.file = file;
      }
      spots_at[id].push_back(entry->second);
    }
  }
  return add_up(profile, functions, std::move(spots), spots_at);
}

}  // namespace

std::vector<HotSpot> hot_functions(const Profile& profile) {
  const FunctionTable functions(profile);
  std::vector<HotSpot> spots;
  for (u32 id = 0; id < functions.size(); ++id) spots.push_back({functions[id]});
  std::vector<std::vector<u32>> spots_at;
  for (u32 id = 0; id < profile.locations.size(); ++id) {
    const Location& location = profile.locations[id];
    spots_at.push_back({functions.at(location, location.lines.back()).function});
  }
  return add_up(profile, functions, std::move(spots), spots_at);
}

Top rank(const Profile& profile, bool by_lines, Order order) {
  std::vector<HotSpot> spots = by_lines ? hot_lines(profile) : hot_functions(profile);
  const auto key = [&](const HotSpot& spot) {
    const auto [first, second] = order == Order::kSelf
                                     ? std::pair(spot.self.weight, spot.total.weight)
                                     : std::pair(spot.total.weight, spot.self.weight);
    return std::tuple<u64, u64, const std::string&, const std::string&, u32>(
        ~first, ~second, spot.identity.name, spot.identity.file, spot.identity.line);
  };
  std::ranges::stable_sort(spots, {}, key);
  return {Measure::of(profile), profile.total, by_lines, std::move(spots)};
}

}  // namespace jitinject::analysis
