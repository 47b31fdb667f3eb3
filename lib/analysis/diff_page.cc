#include "analysis/diff_page.h"

#include <fmt/format.h>

#include "analysis/views.h"
#include "base/text.h"
#include "profile/uses.h"

namespace jitinject::analysis {
namespace {

constexpr u32 kStates = profile::kStateNames.size();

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

  const std::vector<u32> stacks = compared_stacks(profile);
  const profile::Uses uses(profile, stacks);
  const u32 first_owner = lanes_.size() * kStates;
  const auto owner_for = [&](const profile::Owner& owner) {
    return first_owner + static_cast<u32>(owner.state);
  };
  for (const u32 id : uses.owners) owners_.insert(owner_for(profile.owners[id]));

  Lane& lane = lanes_.emplace_back(Lane{printable(run.name)});
  const auto add_frame = [&](Frame frame) {
    return frame_count_ + lane.frames.add(std::move(frame));
  };
  std::vector<u32> frames(profile.locations.size());
  for (const u32 id : uses.locations) {
    const profile::Location& location = profile.locations[id];
    const auto& [function, tier] = table.at(location, location.lines.back());
    frames[id] = add_frame({functions.add(table[function]), roles[function], tier});
  }
  const u32 no_frames =
      uses.has_empty_stack ? add_frame({functions.add({.name = "[no frames]"})}) : 0;
  invariant(functions.size() == run.functions.size(), "each frame is of a function of its run");
  frame_count_ += lane.frames.size();

  stacks_.append(stacks.size(), [&](size_t index, std::vector<u32>& key) {
    const u32 stack = stacks[index];
    profile.stacks.prefetch_after(stack);
    key.push_back(owner_for(profile.owner_of(stack)));
    for (const u32 location : profile.locations_of(stack)) key.push_back(frames[location]);
    if (key.size() == 1) key.push_back(no_frames);
    return profile.stacks.totals[stack];
  });
}

exporters::Spelling DiffPage::add_lanes(const Comparison& comparison,
                                        exporters::PageData& page) const {
  exporters::Spelling spelling{std::vector<exporters::Spelling::Owner>(lanes_.size() * kStates)};
  for (u32 lane = 0; lane < lanes_.size(); ++lane) {
    const auto& [name, frames] = lanes_[lane];
    page.lanes.push_back({name});
    for (u32 id = 0; id < frames.size(); ++id) {
      const u32 function = comparison.numbers[lane][frames[id].function];
      page.frames.functions[function].role = frames[id].role;
      spelling.locations.push_back(std::array{page.frames.site({function, {}, frames[id].tier})});
    }
  }
  for (const u32 owner : owners_) {
    spelling.owners[owner].lane = owner / kStates;
    if (const auto state = page.frames.mark(static_cast<profile::State>(owner % kStates)))
      spelling.owners[owner].marks = {*state};
  }
  return spelling;
}

void DiffPage::write(const Comparison& comparison, const io::File& file) && {
  exporters::PageData page{
      .title = fmt::format("{} → {}", side_title(lanes_.front().name, comparison.base_runs),
                           side_title(lanes_[comparison.base_runs].name, comparison.new_runs))};
  describe_comparison(comparison, page);
  page.frames.functions.resize(comparison.changes.size());
  for (const Change& change : comparison.changes) {
    page.frames.functions[change.number] = {
        .identity = change.identity,
        .verdict = change.regressed && comparison.gate ? "regressed" : Change::kWords[change.kind]};
  }
  const exporters::Spelling spelling = add_lanes(comparison, page);
  profile::StackTable stacks = std::move(stacks_).in_order().stacks;
  if (!comparison.measure.formula) stacks.weigh_by_period();
  exporters::write_page(std::move(page), {stacks, spelling}, file);
}

}  // namespace jitinject::analysis
