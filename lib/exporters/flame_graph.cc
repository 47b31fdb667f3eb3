// Makes the page's data of one profile.
#include <fmt/format.h>

#include <map>
#include <ranges>

#include "exporters/formats.h"
#include "exporters/page_data.h"
#include "profile/threads.h"
#include "profile/uses.h"

namespace jitinject::exporters {
namespace {

using ThreadId = std::pair<u32, u32>;  // pid and tid

std::vector<PageData::Lane> lanes_of(const profile::Profile& profile) {
  std::vector<PageData::Lane> lanes;
  for (const profile::Thread& thread : profile::threads_of(profile)) {
    const std::string& process = profile.owner_of(thread.stacks.back()).process;
    lanes.push_back({thread.name, process, thread.pid, thread.tid});
  }
  return lanes;
}

// Gives the page a site for each frame of the profile's weighty stacks.
class SiteMaker {
 public:
  SiteMaker(const profile::Profile& profile, PageData& page)
      : profile_(profile), frames_(page.frames), table_(profile) {
    const std::vector<Role> roles = roles_of(profile, table_);
    for (u32 id = 0; id < table_.size(); ++id) frames_.functions.push_back({table_[id], roles[id]});
    for (const PageData::Lane& lane : page.lanes) {
      lane_of_.emplace(ThreadId{lane.pid, lane.tid}, lane_of_.size());
      thread_site(lane.name, lane.tid);  // The page can then order threads as their lanes.
    }
  }

  Spelling spelling() {
    const profile::Uses uses(profile_, weighty_stacks(profile_.stacks));
    Spelling spelling{std::vector<Spelling::Owner>(profile_.owners.size())};
    for (const u32 id : uses.owners) spelling.owners[id] = sites_of(profile_.owners[id]);
    for (const u32 id : uses.locations) {
      spelling.locations.resize(id);
      spelling.locations.push_back(sites_at(profile_.locations[id]));
    }
    if (uses.has_empty_stack) spelling.no_frames = frames_.mark("[no frames]", Role::kUnknown);
    return spelling;
  }

 private:
  // Namesakes share a frame, unless the waits of an idle one would bury the work of another.
  u32 thread_site(const std::string& thread, u32 tid) {
    const std::string name = thread.empty() ? "[no name]" : thread;
    return frames_.mark(profile_.has_waits ? fmt::format("{}/{}", name, tid) : name, Role::kGroup);
  }

  Spelling::Owner sites_of(const profile::Owner& owner) {
    Spelling::Owner sites{
        thread_site(owner.thread, owner.tid), {}, lane_of_.at({owner.pid, owner.tid})};
    for (size_t i = 0; i < owner.labels.size(); ++i)
      sites.marks.push_back(
          frames_.mark(profile_.label_names[i] + '=' + owner.labels[i], Role::kLabel));
    if (const std::optional<u32> state = frames_.mark(owner.state)) sites.marks.push_back(*state);
    return sites;
  }

  std::vector<u32> sites_at(const profile::Location& location) {
    std::vector<u32> sites;
    for (const profile::Line& line : std::views::reverse(location.lines)) {
      const profile::Function& function = profile_.functions[line.function];
      const auto& [number, tier] = table_.at(location, line);
      sites.push_back(frames_.site({number, function.name, tier}, function.file, line.number));
    }
    return sites;
  }

  const profile::Profile& profile_;
  PageFrames& frames_;
  profile::FunctionTable table_;
  std::map<ThreadId, u32> lane_of_;
};

TimeBins bin_times(const profile::Timeline& timeline, const SortedStacks& stacks) {
  constexpr size_t kSpareCells = 1'500'000;  // about 5 MB of the page
  const BigArray<u32> rows = stacks.rows_by_stack();
  TimeBins bins(timeline.spans(), stacks.size() + kSpareCells);
  bins.fill(timeline.part_count(), [&](size_t part, const TimeBins::Add& add) {
    timeline.for_each_in(part, [&](const profile::Timeline::Moment& moment) {
      if (moment.weight != 0 && !moment.span().empty())
        add(rows[moment.stack], moment.span(), moment.weight);
    });
  });
  return bins;
}

}  // namespace

void write_flame_graph(const profile::Profile& profile, const io::File& file) {
  PageData page{.title = profile.title,
                .program = profile.program,
                .date = profile.date,
                .measure = profile.formula && !profile.has_waits
                               ? fmt::format("{} in {}", *profile.formula, profile.event)
                               : profile.event,
                .unit = profile.unit,
                .warnings = profile.warnings,
                .has_waits = profile.has_waits,
                .lanes = lanes_of(profile)};
  const Spelling spelling = SiteMaker(profile, page).spelling();
  const SortedStacks stacks(profile.stacks, spelling);
  if (profile.timeline) page.bins = bin_times(*profile.timeline, stacks);
  write_page(std::move(page), stacks, file);
}

}  // namespace jitinject::exporters
