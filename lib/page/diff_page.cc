#include "page/diff_page.h"

#include <fmt/format.h>

#include <map>
#include <ranges>

#include "analysis/views.h"
#include "base/text.h"
#include "profile/remap.h"

namespace jitinject::page {
namespace {

using analysis::Change;
using analysis::Comparison;
using profile::LocationId;
using profile::OwnerId;
using profile::Remapping;

std::string title_of(std::span<const analysis::Run> side) {
  const std::string first = printable(side.front().name);
  return side.size() > 1 ? fmt::format("{} and {} more", first, side.size() - 1) : first;
}

// The page has the sentences that stand around the table of `diff`.
PageData describe(std::span<const analysis::Run> runs, const Comparison& comparison) {
  const profile::Measure& measure = comparison.measure;
  PageData page{.title = fmt::format("{} → {}", title_of(runs.first(comparison.base_runs)),
                                     title_of(runs.subspan(comparison.base_runs))),
                .measure = measure.event,
                .unit = std::string(analysis::unit_compared(measure)),
                .base_runs = comparison.base_runs};
  for (const analysis::Run& run : runs) page.lanes.push_back({printable(run.name)});
  for (const analysis::Sentence& doubt : doubts_about(comparison))
    page.warnings.push_back(doubt.as_text());
  const analysis::Table table = as_table(comparison, 0);
  for (const auto* sentences : {&table.heading, &table.footing}) {
    for (const analysis::Sentence& sentence : *sentences) {
      if (!std::ranges::count(page.warnings, sentence.as_text()))
        page.remarks.push_back(sentence.as_text());
    }
  }

  std::vector<const Change*> by_number(comparison.changes.size());
  for (const Change& change : comparison.changes) by_number[change.number] = &change;
  for (const Change* change : by_number) {
    const bool fails = change->regressed && comparison.gate;
    page.frames.add_function(change->function, fails ? "regressed" : Change::kWords[change->kind]);
  }
  return page;
}

profile::Charge charge_by_calls(const profile::Profile& profile, const profile::Charger& charger,
                                profile::StackId stack) {
  profile::Charge charge = charger.charge(stack);
  if (charge.is_to_row()) return charge;
  const u32 locations = std::exchange(charge.depth, charge.inner_calls);
  for (const LocationId id : profile.locations_of(stack) | std::views::take(locations))
    charge.depth += profile.call_count(profile.locations[id]);
  return charge;
}

}  // namespace

void DiffPage::add_run(size_t run, const profile::Profile& profile) {
  const profile::Charger charger(profile);
  charges_leaves_ &= charger.charges_leaves();
  ById<OwnerId, size_t> threads(profile.owners.size());
  if (profile.measure.has_waits()) {
    const std::vector<profile::Thread> all = profile::threads_of(profile, charger);
    for (size_t thread = 0; thread < all.size(); ++thread) {
      for (const OwnerId owner : all[thread].owners) threads[owner] = thread;
    }
  }
  BigArray<profile::Charge> charges(profile.stacks.size());
  parallel_blocks(charges.size(), [&](size_t begin, size_t end) {
    for (u32 stack = begin; stack < end; ++stack)
      charges[stack] = charge_by_calls(profile, charger, profile::StackId{stack});
  });
  Interner<std::tuple<size_t, profile::State, profile::FunctionId, u32, profile::Cause>> distinct;
  const u32 first_owner = owners_.size();
  BigArray<u32> owners(charges.size());
  for (u32 stack = 0; stack < owners.size(); ++stack) {
    const OwnerId owner = profile.stacks.key(profile::StackId{stack}).owner();
    const profile::State state = profile.owners[owner].state;
    const auto [function, depth, cause, call, inner_calls] = charges[stack];
    const profile::FunctionId row = charges[stack].is_to_row() ? function : profile::kNoFrames;
    owners[stack] = first_owner + distinct.add({threads[owner], state, row, depth, cause});
    if (owners[stack] == owners_.size())
      owners_.append({run, threads[owner], state, {row, depth, cause}});
  }

  Remapping remapping;
  for (const profile::Location& location : profile.locations) {
    Location kept{run, {}, profile.tiers[profile.codes[location.code].tier]};
    for (u32 call = profile.call_count(location); call-- > 0;)
      kept.functions.push_back(profile.call_at(location, call).function);
    remapping.locations.append(locations_.add(std::move(kept)));
  }
  remap(profile.stacks, remapping, stacks_,
        std::exchange(next_position_, next_position_ + profile.stacks.size()), owners);
}

// Locations of different runs become one where they have the same frames.
ById<LocationId, u32> DiffPage::add_locations(const Comparison& comparison, Frames& all_frames,
                                              exporters::FrameTable& table) const {
  ById<LocationId, u32> numbers;
  std::map<std::vector<u32>, u32> by_frames;
  for (const auto& [run, functions, tier] : locations_.values()) {
    std::vector<u32> frames;
    for (const profile::FunctionId function : functions) {
      if (const std::optional<u32> number = comparison.numbers[run][function])
        frames.push_back(all_frames.add(*number, {}, tier));
    }
    const auto [entry, is_new] = by_frames.try_emplace(frames, by_frames.size());
    if (is_new) table.locations.push_back(frames);
    numbers.append(frames.empty() ? Remapping::kDropped : entry->second);
  }
  return numbers;
}

void DiffPage::write(std::span<const analysis::Run> runs, const Comparison& comparison,
                     const io::File& file) && {
  PageData page = describe(runs, comparison);
  // The stacks get the page's own frames, and lose the threads that were not compared.
  Remapping remapping;
  exporters::FrameTable table;
  std::vector<PageData::Stack> facts;  // of each owner, whose lane only keeps its stacks apart
  for (const auto& [run, thread, state, charge] : owners_) {
    remapping.owners.append(runs[run].threads[thread].is_compared ? table.owners.size()
                                                                  : Remapping::kDropped);
    if (!runs[run].threads[thread].is_compared) continue;
    exporters::FrameTable::Owner owner{.lane = table.owners.size()};
    if (const std::optional<u32> mark = page.frames.add_state(state)) owner.marks = {*mark};
    table.owners.append(std::move(owner));
    const std::optional<u32> row =
        charge.is_to_row() ? comparison.numbers[run][charge.function] : std::nullopt;
    facts.push_back({static_cast<u32>(run), charge.cause, row.has_value(),
                     row ? page.frames.add(*row) : charge.depth});
  }
  remapping.locations = add_locations(comparison, page.frames, table);
  for (const auto& numbers : comparison.numbers) {
    if (const auto number = numbers[profile::kNoFrames]) table.no_frames = page.frames.add(*number);
  }

  profile::StackTally compared;
  remap(stacks_, remapping, compared, 0);
  profile::StackTable stacks = std::move(compared).in_order().stacks;
  if (!comparison.measure.has_own_weights()) stacks.weigh_by_period();
  const exporters::SortedStacks sorted(stacks, table);
  page.charges_leaves = charges_leaves_;
  page.stacks = BigArray<PageData::Stack>(sorted.size());
  for (u32 row = 0; row < sorted.size(); ++row) page.stacks[row] = facts[sorted.owner_of(row).lane];
  write_page(std::move(page), sorted, file);
}

}  // namespace jitinject::page
