#include "analysis/hot_spots.h"

#include <numeric>

#include "analysis/spot_counter.h"

namespace jitinject::analysis {
namespace {

using profile::FunctionTable;
using profile::Identity;
using profile::Location;
using profile::Profile;

Places functions_in(const Profile& profile, const FunctionTable& functions) {
  Places places;
  for (u32 id = 0; id < functions.size(); ++id) places.spots.push_back(functions[id]);
  for (u32 id = 0; id < profile.locations.size(); ++id) {
    const Location& location = profile.locations[id];
    places.spot_numbers.push_back(functions.at(location, location.lines.back()).function);
    places.end_location();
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

  Places places;
  std::map<std::tuple<u32, std::string_view, u32>, u32> numbers;
  const auto spot_at = [&](u32 owner, std::string_view file, u32 line) {
    if (line == 0 || file.empty()) std::tie(file, line) = std::pair("", 0);
    const auto [entry, is_new] = numbers.try_emplace({owner, file, line}, places.spots.size());
    if (!is_new) return entry->second;
    Identity& identity = places.spots.emplace_back(owners[owner]);
    identity.line = line;
    if (line != 0) identity.file = file;
    return entry->second;
  };
  for (u32 id = 0; id < profile.locations.size(); ++id) {
    const Location& location = profile.locations[id];
    for (const profile::Line& line : location.lines) {
      places.spot_numbers.push_back(spot_at(owner_of[functions.at(location, line).function],
                                            profile.functions[line.function].file, line.number));
    }
    places.end_location();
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

std::vector<u32> all_stacks(const Profile& profile) {
  std::vector<u32> stacks(profile.stacks.size());
  std::iota(stacks.begin(), stacks.end(), 0);
  return stacks;
}

}  // namespace

std::vector<u32> compared_stacks(const Profile& profile) {
  if (!profile.has_waits) return all_stacks(profile);
  std::vector<u32> stacks;
  for (const profile::Thread& thread : profile::threads_of(profile)) {
    if (!thread.is_idle) stacks.insert(stacks.end(), thread.stacks.begin(), thread.stacks.end());
  }
  return stacks;
}

std::vector<HotSpot> hot_functions(const Profile& profile) {
  const FunctionTable functions(profile);
  SpotCounter counter(profile, functions, functions_in(profile, functions));
  return counter.count(compared_stacks(profile));
}

Top rank(const Profile& profile, bool by_lines, Order order) {
  const FunctionTable functions(profile);
  SpotCounter counter(profile, functions, (by_lines ? lines_in : functions_in)(profile, functions));
  Top top{Measure::of(profile), profile.total, by_lines};
  if (!profile.has_waits) {
    sort_by(order, top.spots = counter.count(all_stacks(profile)));
    return top;
  }
  top.threads = profile::threads_of(profile);
  for (size_t thread = 0; thread < top.threads.size(); ++thread) {
    std::vector<HotSpot> spots = counter.count(top.threads[thread].stacks);
    sort_by(order, spots);
    for (HotSpot& spot : spots) top.spots.emplace_back(std::move(spot)).thread = thread;
  }
  return top;
}

}  // namespace jitinject::analysis
