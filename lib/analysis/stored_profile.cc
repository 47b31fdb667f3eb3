#include "analysis/stored_profile.h"

#include <fmt/format.h>

#include <ranges>

#include "base/parallel.h"
#include "base/text.h"
#include "profile/uses.h"

namespace jitinject::analysis {
namespace {

using profile::Profile;
using stacks::Omissions;

std::string without_spaces(std::string_view text) {
  std::string rest(text);
  std::erase(rest, ' ');
  return rest;
}

void require_selectable(const Profile& stored, const std::string& name,
                        const stacks::Selection& selection) {
  if (selection.time) throw Error(name, "an export has no times, which --time needs");
  if (!selection.event.empty() && !stacks::is_word_of_event(selection.event, stored.event))
    throw Error(name, fmt::format("no event {}; it has: {}", selection.event, stored.event));
}

// Copies locations from one profile to another, with their modules and functions.
class LocationCopier {
 public:
  LocationCopier(const Profile& from, Profile& to)
      : from_(from), to_(to), modules_(from.modules.size()), functions_(from.functions.size()) {}

  u32 copy(u32 id) {
    profile::Location location = from_.locations[id];
    location.module = copy(location.module, from_.modules, to_.modules, modules_);
    for (profile::Line& line : location.lines)
      line.function = copy(line.function, from_.functions, to_.functions, functions_);
    return to_.locations.add(std::move(location));
  }

 private:
  using Numbers = std::vector<std::optional<u32>>;

  template <class T>
  static u32 copy(u32 id, const profile::Interner<T>& from, profile::Interner<T>& to,
                  Numbers& numbers) {
    std::optional<u32>& copied = numbers[id];
    return copied ? *copied : copied.emplace(to.add(from[id]));
  }

  const Profile& from_;
  Profile& to_;
  Numbers modules_;
  Numbers functions_;
};

std::vector<bool> locations_in_focus(const Profile& stored, const stacks::Options& options) {
  std::vector<bool> functions;
  functions.reserve(stored.functions.size());
  for (u32 id = 0; id < stored.functions.size(); ++id)
    functions.push_back(options.is_in_focus(stored.functions[id]));
  std::vector<bool> locations;
  locations.reserve(stored.locations.size());
  for (u32 id = 0; id < stored.locations.size(); ++id) {
    locations.push_back(std::ranges::any_of(
        stored.locations[id].lines, [&](profile::Line line) { return functions[line.function]; }));
  }
  return locations;
}

// Adds all samples to `omissions`, and why those of the other stacks are left out.
BigArray<u32> select_stacks(const Profile& stored, const stacks::Options& options,
                            Omissions& omissions) {
  const std::vector<bool> in_focus = locations_in_focus(stored, options);
  std::vector<u8> is_selected(stored.stacks.size());
  omissions += parallel_sum<Omissions>(stored.stacks.size(), [&](u32 stack, Omissions& sum) {
    const profile::Owner& owner = stored.owner_of(stack);
    std::optional<Omissions::Filter> filter =
        options.selection.filter_thread(owner.pid, owner.tid, [&] { return owner.thread; });
    if (!filter && options.selection.focus &&
        std::ranges::none_of(stored.locations_of(stack), [&](u32 id) { return in_focus[id]; }))
      filter = Omissions::kFocus;
    sum.samples += stored.stacks.totals[stack].samples;
    if (filter) sum.filtered[*filter] += stored.stacks.totals[stack].samples;
    is_selected[stack] = !filter;
  });
  return stored.stacks.select([&](u32 stack) { return is_selected[stack]; });
}

}  // namespace

bool could_be_same_formula(std::string_view a, std::string_view b) {
  return a.empty() || b.empty() || without_spaces(a) == without_spaces(b);
}

void weigh_as_asked(Profile& stored, const std::string& name, const stacks::Options& options) {
  if (options.timing != stacks::Timing::kSamples && stored.event != measure_of(options.timing))
    throw Error(name, fmt::format("different weights: this export was not made with --{}",
                                  measure_of(options.timing)));
  if (!options.weight) return;
  const std::string& asked = options.weight->text();
  if (without_spaces(asked) == "period" && stored.total.period <= INT64_MAX && !stored.formula) {
    stored.stacks.weigh_by_period();
    stored.total.weight = stored.total.period;
    stored.formula = asked;
    stored.unit = options.unit.empty() ? "count" : printable(options.unit);
  }
  if (stored.formula && could_be_same_formula(*stored.formula, printable(asked))) return;
  throw Error(name,
              fmt::format("different weights: this export was made {}, and cannot be weighed again",
                          stored.formula ? "with --weight " + shell_word(*stored.formula)
                                         : "without --weight"));
}

void add_selected(const Profile& stored, const std::string& name, const stacks::Options& options,
                  stacks::Collected& to, profile::StackTally& stacks) {
  require_selectable(stored, name, options.selection);
  if (stored.total.weight > INT64_MAX - to.profile.total.weight ||
      stored.total.samples > INT64_MAX - to.profile.total.samples) {
    throw Error(name, "with the other inputs, its total is over the limit of 2^63");
  }
  const BigArray<u32> selected = select_stacks(stored, options, to.omissions);
  to.profile.total += parallel_sum<profile::Totals>(
      selected.size(),
      [&](size_t index, profile::Totals& sum) { sum += stored.stacks.totals[selected[index]]; });

  const profile::Uses uses(stored, selected, options.drop_leaf);
  std::vector<u32> owners(stored.owners.size());
  for (const u32 id : uses.owners) owners[id] = to.profile.owners.add(stored.owners[id]);
  LocationCopier copier(stored, to.profile);
  std::vector<std::optional<u32>> locations(stored.locations.size());
  for (const u32 id : uses.locations) {
    const profile::Function& function =
        stored.functions[stored.locations[id].lines.back().function];
    if (!options.drops(function.kind, function.has_name)) locations[id] = copier.copy(id);
  }

  stacks.append(selected.size(), [&](size_t index, std::vector<u32>& key) {
    const u32 stack = selected[index];
    stored.stacks.prefetch_after(stack);
    key.push_back(owners[stored.stacks.owner_of(stack)]);
    for (const u32 id : stored.locations_of(stack) | std::views::drop(options.drop_leaf)) {
      if (const std::optional<u32> copied = locations[id]) key.push_back(*copied);
    }
    return stored.stacks.totals[stack];
  });
}

}  // namespace jitinject::analysis
