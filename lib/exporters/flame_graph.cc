// Makes the page's data of one profile.
#include <fmt/format.h>

#include <map>
#include <ranges>

#include "exporters/formats.h"
#include "exporters/page_data.h"
#include "profile/threads.h"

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

// Turns the profile's stacks into the page's.
class StackTranslator {
 public:
  StackTranslator(const profile::Profile& profile, PageData& page)
      : profile_(profile), page_(page), table_(profile), sites_at_(profile.locations.size()) {
    const std::vector<Role> roles = roles_of(profile, table_);
    for (u32 id = 0; id < table_.size(); ++id)
      page.frames.functions.push_back({table_[id], roles[id]});
    for (const PageData::Lane& lane : page.lanes) {
      lane_of_.emplace(ThreadId{lane.pid, lane.tid}, lane_of_.size());
      thread_site(lane.name, lane.tid);  // The page can then order threads as their lanes.
    }
  }

  u32 add(u32 stack) {
    const profile::Owner& owner = profile_.owner_of(stack);
    key_ = {thread_site(owner.thread, owner.tid)};
    for (const u32 location : std::views::reverse(profile_.locations_of(stack)))
      std::ranges::copy(sites_at(location), std::back_inserter(key_));
    if (key_.size() == 1) key_.push_back(page_.frames.mark("[no frames]", Role::kUnknown));
    for (size_t i = 0; i < owner.labels.size(); ++i)
      key_.push_back(
          page_.frames.mark(profile_.label_names[i] + '=' + owner.labels[i], Role::kLabel));
    if (const std::optional<u32> state = page_.frames.mark(owner.state)) key_.push_back(*state);
    key_.push_back(lane_of_.at({owner.pid, owner.tid}));
    return page_.stacks.add(key_, profile_.stacks.totals[stack]);
  }

 private:
  // Namesakes share a frame, unless the waits of an idle one would bury the work of another.
  u32 thread_site(const std::string& thread, u32 tid) {
    const std::string name = thread.empty() ? "[no name]" : thread;
    return page_.frames.mark(profile_.has_waits ? fmt::format("{}/{}", name, tid) : name,
                             Role::kGroup);
  }

  // Outermost first.
  const std::vector<u32>& sites_at(u32 id) {
    std::vector<u32>& sites = sites_at_[id];
    if (!sites.empty()) return sites;
    const profile::Location& location = profile_.locations[id];
    for (const profile::Line& line : std::views::reverse(location.lines)) {
      const profile::Function& function = profile_.functions[line.function];
      const auto& [number, tier] = table_.at(location, line);
      sites.push_back(page_.frames.site({number, function.name, tier}, function.file, line.number));
    }
    return sites;
  }

  const profile::Profile& profile_;
  PageData& page_;
  profile::FunctionTable table_;
  std::map<ThreadId, u32> lane_of_;
  std::vector<std::vector<u32>> sites_at_;
  std::vector<u32> key_;
};

// `numbers` has the page's number for each stack of the profile.
TimeBins bin_times(const profile::Timeline& timeline, const std::vector<u32>& numbers,
                   size_t page_stacks) {
  constexpr size_t kSpareCells = 1'500'000;  // about 5 MB of the page
  TimeBins bins(timeline.spans(), page_stacks + kSpareCells);
  timeline.for_each([&](const profile::Timeline::Moment& moment) {
    const Range times = Range::sized(moment.time, std::max<u64>(moment.duration, 1));
    if (moment.weight != 0 && !times.empty()) bins.add(numbers[moment.stack], times, moment.weight);
  });
  bins.compact();
  return bins;
}

}  // namespace

void write_flame_graph(const profile::Profile& profile, const io::File& file) {
  PageData page{.title = profile.title,
                .command = profile.command,
                .date = profile.date,
                .measure = profile.formula && !profile.has_waits
                               ? fmt::format("{} in {}", *profile.formula, profile.event)
                               : profile.event,
                .unit = profile.unit,
                .warnings = profile.warnings,
                .has_waits = profile.has_waits,
                .lanes = lanes_of(profile)};
  StackTranslator translator(profile, page);
  std::vector<u32> numbers(profile.stacks.size());
  for (u32 stack = 0; stack < numbers.size(); ++stack) {
    if (profile.stacks.totals[stack].weight != 0) numbers[stack] = translator.add(stack);
  }
  if (profile.timeline) page.bins = bin_times(*profile.timeline, numbers, page.stacks.size());
  write_page(page, file);
}

}  // namespace jitinject::exporters
