#include "analysis/diff_page.h"

#include <fmt/format.h>

#include <ranges>

#include "analysis/views.h"
#include "base/text.h"
#include "profile/threads.h"

namespace jitinject::analysis {
namespace {

std::string side_title(const std::string& first, size_t runs) {
  return runs > 1 ? fmt::format("{} and {} more", first, runs - 1) : first;
}

// The sentences are those around the table.
void describe_comparison(const Comparison& comparison, exporters::PageData& page) {
  const Measure& measure = comparison.measure;
  const std::string_view period_unit = measure.period_is_time ? "nanoseconds" : "events";
  page.measure = measure.event;
  page.unit = measure.formula ? measure.unit : period_unit;
  page.base_runs = comparison.base_runs;
  for (const Sentence& doubt : doubts_about(comparison)) page.warnings.push_back(doubt.as_text());
  const Table table = as_table(comparison, 0);
  for (const auto* sentences : {&table.heading, &table.footing}) {
    for (const Sentence& sentence : *sentences) {
      if (!std::ranges::count(page.warnings, sentence.as_text()))
        page.remarks.push_back(sentence.as_text());
    }
  }
}

}  // namespace

void DiffPage::add_run(const Run& run, const profile::Profile& profile) {
  profile::Interner<profile::Identity> functions;
  for (const HotSpot& spot : run.functions) functions.add(spot.identity);
  const profile::FunctionTable table(profile);
  const std::vector<exporters::Role> roles = exporters::roles_of(profile, table);

  RunStacks& kept = runs_.emplace_back(RunStacks{printable(run.name)});
  std::vector<std::optional<u32>> frames(profile.locations.size());
  const auto frame_at = [&](u32 id) {
    if (frames[id]) return *frames[id];
    const profile::Location& location = profile.locations[id];
    const auto& [function, tier] = table.at(location, location.lines.back());
    return frames[id].emplace(
        kept.frames.add({functions.add(table[function]), roles[function], tier}));
  };
  std::vector<u32> key;
  for (const u32 stack : compared_stacks(profile)) {
    key = {static_cast<u32>(profile.owner_of(stack).state)};
    for (const u32 location : std::views::reverse(profile.locations_of(stack)))
      key.push_back(frame_at(location));
    if (key.size() == 1) key.push_back(kept.frames.add({functions.add({.name = "[no frames]"})}));
    kept.stacks.add(key, profile.stacks.totals[stack]);
  }
  invariant(functions.size() == run.functions.size(), "each frame is of a function of its run");
}

void DiffPage::add_lane(const RunStacks& run, const Comparison& comparison,
                        exporters::PageData& page) {
  const u32 lane = page.lanes.size();
  page.lanes.push_back({run.name});
  std::vector<u32> sites;
  for (u32 id = 0; id < run.frames.size(); ++id) {
    const Frame& frame = run.frames[id];
    const u32 function = comparison.numbers[lane][frame.function];
    page.frames.functions[function].role = frame.role;
    sites.push_back(page.frames.site({function, {}, frame.tier}));
  }
  std::vector<u32> key;
  for (u32 stack = 0; stack < run.stacks.size(); ++stack) {
    const Words kept = run.stacks.keys[stack];
    key.clear();
    for (const u32 frame : kept.subspan(1)) key.push_back(sites[frame]);
    if (const auto state = page.frames.mark(static_cast<profile::State>(kept.front())))
      key.push_back(*state);
    key.push_back(lane);
    const profile::Totals& totals = run.stacks.totals[stack];
    page.stacks.add(key, {.weight = comparison.measure.formula ? totals.weight : totals.period});
  }
}

void DiffPage::write(const Comparison& comparison, const io::File& file) const {
  exporters::PageData page{
      .title = fmt::format("{} → {}", side_title(runs_.front().name, comparison.base_runs),
                           side_title(runs_[comparison.base_runs].name, comparison.new_runs))};
  describe_comparison(comparison, page);
  page.frames.functions.resize(comparison.changes.size());
  for (const Change& change : comparison.changes) {
    page.frames.functions[change.number] = {
        .identity = change.identity,
        .verdict = change.regressed && comparison.gate ? "regressed" : Change::kWords[change.kind]};
  }
  for (const RunStacks& run : runs_) add_lane(run, comparison, page);
  exporters::write_page(page, file);
}

}  // namespace jitinject::analysis
