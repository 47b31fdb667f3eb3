#include "page/flame_graph.h"

#include <fmt/format.h>

#include <map>
#include <ranges>

#include "base/text.h"
#include "page/page_data.h"
#include "profile/threads.h"
#include "profile/uses.h"

namespace jitinject::page {
namespace {

using exporters::FrameTable;
using profile::Profile;

std::vector<PageData::Lane> lanes_of(const Profile& profile, const profile::Charger& charger) {
  std::vector<PageData::Lane> lanes;
  for (const profile::Thread& thread : profile::threads_of(profile, charger)) {
    const std::string& process = profile.owner_of(thread.stacks.back()).process;
    lanes.push_back({thread.name, thread.purpose, process, thread.pid, thread.tid});
  }
  return lanes;
}

std::vector<std::string> warnings_to_show(const Profile& profile) {
  std::vector<std::string> warnings = warnings_of(profile);
  for (const advice::Report& report : profile.reports) {
    for (const advice::Finding* finding : report.all_findings()) {
      if (finding->is_warning && warnings.size() < advice::kMostWarningsShown)
        warnings.push_back(printable(finding->message + ". " + finding->remedy));
    }
  }
  return warnings;
}

// Gives the page the frames of the profile's stacks that weigh anything.
class FrameMaker {
 public:
  FrameMaker(const Profile& profile, const profile::CodeNames& names, PageData& page)
      : profile_(profile),
        names_(names),
        frames_(page.frames),
        functions_(profile.functions.size()) {
    for (const PageData::Lane& lane : page.lanes) {
      lane_of_.emplace(std::pair(lane.pid, lane.tid), lane_of_.size());
      thread_frame(lane.name, lane.tid);  // The viewer can then order threads as their lanes.
    }
  }

  FrameTable make() {
    const profile::Uses uses(profile_, profile_.stacks.weighty());
    FrameTable table{ById<profile::OwnerId, FrameTable::Owner>(profile_.owners.size())};
    for (const profile::OwnerId id : uses.owners) table.owners[id] = frames_of(profile_.owners[id]);
    for (const profile::LocationId id : uses.locations) {
      table.locations.resize(number_of(id));
      table.locations.push_back(frames_at(profile_.locations[id]));
    }
    if (uses.has_empty_stack) table.no_frames = frame_of_row(profile::kNoFrames);
    return table;
  }

  u32 frame_of_row(profile::FunctionId row) { return frames_.add(function(row)); }

 private:
  // Threads with the same name share a root frame. With waits each gets NAME/TID, so that an idle
  // thread does not hide a busy one.
  u32 thread_frame(const std::string& thread, u32 tid) {
    const std::string name = thread.empty() ? "[no name]" : thread;
    return frames_.add_thread(profile_.measure.has_waits() ? fmt::format("{}/{}", name, tid)
                                                           : name);
  }

  u32 function(profile::FunctionId id) {
    std::optional<u32>& number = functions_[id];
    return number ? *number : number.emplace(frames_.add_function(profile_.functions[id]));
  }

  FrameTable::Owner frames_of(const profile::Owner& owner) {
    FrameTable::Owner frames{
        thread_frame(owner.thread, owner.tid), {}, lane_of_.at({owner.pid, owner.tid})};
    for (const auto& [field, value] : owner.labels)
      frames.marks.push_back(frames_.add_label(fmt::format("{}={}", field, value)));
    if (const std::optional<u32> state = frames_.add_state(owner.state))
      frames.marks.push_back(*state);
    return frames;
  }

  std::vector<u32> frames_at(const profile::Location& location) {
    const profile::Code& code = profile_.codes[location.code];
    std::vector<u32> frames{frames_.add(function(code.function), names_[location.code],
                                        profile_.tiers[code.tier], profile_.files[location.file],
                                        location.line)};
    for (const auto& [inlined, file, line] : std::views::reverse(location.inlined)) {
      frames.push_back(frames_.add(function(inlined), {}, profile_.tiers[code.tier],
                                   profile_.files[file], line));
    }
    return frames;
  }

  const Profile& profile_;
  const profile::CodeNames& names_;
  Frames& frames_;
  ById<profile::FunctionId, std::optional<u32>> functions_;
  std::map<std::pair<u32, u32>, u32> lane_of_;  // by pid and tid
};

BigArray<PageData::Stack> describe_stacks(const Profile& profile, const profile::Charger& charger,
                                          const exporters::SortedStacks& stacks,
                                          FrameMaker& maker) {
  BigArray<PageData::Stack> facts(stacks.size());
  parallel_blocks(facts.size(), [&](size_t begin, size_t end) {
    for (u32 row = begin; row < end; ++row) {
      const profile::Charge charge = charger.charge(stacks.stack_of(row));
      facts[row] = {stacks.owner_of(row).lane, charge.cause, charge.is_to_row(),
                    charge.is_to_row() ? number_of(charge.function) : 0};
      if (charge.is_to_row()) continue;
      facts[row].charged = charge.inner_calls;
      for (const profile::LocationId id :
           profile.locations_of(stacks.stack_of(row)) | std::views::take(charge.depth))
        facts[row].charged += 1 + profile.locations[id].inlined.size();
    }
  });
  // Only the rows that are in use get a frame, because the legend lists the colours of all frames.
  std::array<std::optional<u32>, profile::kRows.size()> frames;
  for (PageData::Stack& stack : facts) {
    if (!stack.is_charged_to_row) continue;
    std::optional<u32>& frame = frames[stack.charged];
    stack.charged =
        frame ? *frame : frame.emplace(maker.frame_of_row(profile::FunctionId{stack.charged}));
  }
  return facts;
}

TimeBins bin_times(const profile::Timeline& timeline, bool counts_samples,
                   const exporters::SortedStacks& stacks) {
  constexpr size_t kSpareCells = 1'500'000;  // They make about 5 MB of the page.
  const BigArray<u32> rows = stacks.rows_by_stack();
  TimeBins bins(timeline.spans(), stacks.size() + kSpareCells);
  bins.fill(timeline.part_count(), [&](size_t part, const TimeBins::Add& add) {
    timeline.for_each_in(part, [&](const profile::Timeline::Moment& moment) {
      const u64 weight = counts_samples ? 1 : moment.weight;
      if (weight != 0 && !moment.span().empty()) add(rows[moment.stack], moment.span(), weight);
    });
  });
  return bins;
}

}  // namespace

void write_flame_graph(const Profile& profile, const profile::CodeNames& names,
                       const profile::ReadSource& read_source, const io::File& file) {
  const profile::Measure& measure = profile.measure;
  const profile::Charger charger(profile);
  PageData page{.title = profile.title,
                .program = profile.program,
                .date = profile.date,
                .measure = measure.formula
                               ? fmt::format("{} in {}", *measure.formula, measure.event)
                               : measure.event,
                .unit = measure.unit,
                .warnings = warnings_to_show(profile),
                .has_waits = measure.has_waits(),
                .charges_leaves = charger.charges_leaves(),
                .lanes = lanes_of(profile, charger)};
  if (const auto doubt = doubt_about_callers(profile); doubt && !page.charges_leaves)
    page.remarks.push_back(*doubt);
  FrameMaker maker(profile, names, page);
  const FrameTable table = maker.make();
  if (read_source) page.frames.add_sources(read_source);
  const exporters::SortedStacks stacks(profile.stacks, table);
  if (profile.timeline) page.bins = bin_times(*profile.timeline, measure.counts_samples(), stacks);
  page.stacks = describe_stacks(profile, charger, stacks, maker);
  write_page(std::move(page), stacks, file);
}

}  // namespace jitinject::page
