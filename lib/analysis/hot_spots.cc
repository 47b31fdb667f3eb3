#include "analysis/hot_spots.h"

#include "analysis/spot_counter.h"
#include "base/parallel_sort.h"

namespace jitinject::analysis {
namespace {

using profile::FunctionId;
using profile::Location;
using profile::Profile;

SpotTable functions_in(const Profile& profile) {
  SpotTable table;
  for (const FunctionId id : profile.functions.ids()) table.spots.push_back({id});
  for (const Location& location : profile.locations) {
    for (u32 call = 0; call < profile.call_count(location); ++call)
      table.spot_numbers.push_back(number_of(profile.call_at(location, call).function));
    table.end_location();
  }
  return table;
}

// A native function's copies, inlined or not, differ only in their addresses, and share their
// lines.
ById<FunctionId, FunctionId> first_copies(const Profile& profile) {
  Interner<std::tuple<CodeKind, std::string_view, std::string_view, std::string_view>> natives;
  std::vector<FunctionId> firsts;
  ById<FunctionId, FunctionId> copies;
  for (const FunctionId id : profile.functions.ids()) {
    const Function& function = profile.functions[id];
    if (function.kind == CodeKind::kJit) {
      copies.append(id);
      continue;
    }
    const u32 number =
        natives.add({function.kind, function.name, function.signature, function.file});
    if (number == firsts.size()) firsts.push_back(id);
    copies.append(firsts[number]);
  }
  return copies;
}

SpotTable lines_in(const Profile& profile) {
  const ById<FunctionId, FunctionId> copies = first_copies(profile);
  SpotTable table;
  Interner<std::tuple<FunctionId, profile::FileId, u32>> numbers;
  for (u32 row = 0; row < profile::kRows.size(); ++row) {
    numbers.add({FunctionId{row}, profile::kNoFile, 0});
    table.spots.push_back({FunctionId{row}});
  }
  const auto add = [&](const profile::Frame& frame) {
    const bool has_line = frame.line != 0 && frame.file != profile::kNoFile;
    const Spot spot = has_line ? Spot{copies[frame.function], frame.file, frame.line}
                               : Spot{copies[frame.function]};
    table.spot_numbers.push_back(numbers.add({spot.function, spot.file, spot.line}));
    if (table.spots.size() < numbers.size()) table.spots.push_back(spot);
  };
  for (const Location& location : profile.locations) {
    std::ranges::for_each(location.inlined, add);
    add(profile.outer_frame(location));
    table.end_location();
  }
  return table;
}

}  // namespace

Function Top::function_of(const HotSpot& hot) const {
  Function function = profile.functions[hot.spot.function];
  if (!has_lines) return function;
  if (function.kind != CodeKind::kJit) function.variant.clear();
  function.line = hot.spot.line;
  if (hot.spot.line != 0) function.file = profile.files[hot.spot.file];
  return function;
}

Causes Top::causes() const {
  Causes sums{};
  for (const HotSpot& hot : spots)
    std::ranges::transform(sums, hot.causes, sums.begin(), std::plus{});
  return sums;
}

Top count_spots(const Profile& profile, bool by_lines) {
  const profile::Charger charger(profile);
  SpotCounter counter(profile, charger, by_lines ? lines_in(profile) : functions_in(profile));
  Top top{profile, by_lines};
  if (!profile.measure.has_waits()) {
    top.spots = counter.count(profile.stacks.select([](profile::StackId) { return true; }));
    return top;
  }
  top.threads = profile::threads_of(profile, charger);
  for (size_t thread = 0; thread < top.threads.size(); ++thread) {
    for (HotSpot& spot : counter.count(top.threads[thread].stacks))
      top.spots.emplace_back(std::move(spot)).thread = thread;
  }
  return top;
}

Top rank(const Profile& profile, bool by_lines, Order order) {
  Top top = count_spots(profile, by_lines);
  top.order = order;
  const auto amounts = [&](const HotSpot& hot) {
    const std::array weights{hot.cost.weight, hot.self.weight, hot.total.weight};
    return std::tuple(hot.thread, ~weights[static_cast<size_t>(order)], ~hot.cost.weight,
                      ~hot.self.weight, ~hot.total.weight);
  };
  // Ties go by all that a row shows, so the order does not depend on how the profile was read.
  const auto texts = [&](const HotSpot& hot) {
    const Function& function = profile.functions[hot.spot.function];
    const std::string& file = hot.spot.line != 0 ? profile.files[hot.spot.file] : function.file;
    return std::tie(function.name, file, by_lines ? hot.spot.line : function.line, function.column,
                    function.signature, hot.spot.function);
  };
  // Most ties end with the name, so the sort seldom has to fetch a spot or its function.
  struct Key {
    std::tuple<u32, u64, u64, u64, u64> amounts;
    std::string_view name;
    HotSpot* hot;
  };
  std::vector<Key> keys;
  keys.reserve(top.spots.size());
  for (HotSpot& hot : top.spots) keys.push_back({amounts(hot), get<0>(texts(hot)), &hot});
  parallel_sort(std::span(keys), [&](const Key& a, const Key& b) {
    const auto relation = std::tie(a.amounts, a.name) <=> std::tie(b.amounts, b.name);
    return relation != 0 ? relation < 0 : texts(*a.hot) < texts(*b.hot);
  });
  std::vector<HotSpot> spots;
  spots.reserve(keys.size());
  for (const Key& key : keys) spots.push_back(std::move(*key.hot));
  top.spots = std::move(spots);
  return top;
}

}  // namespace jitinject::analysis
