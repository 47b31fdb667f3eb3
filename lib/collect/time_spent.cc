#include "collect/time_spent.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "perfdata/event_descriptions.h"

namespace jitinject::collect {
namespace {

using perfdata::EventLayout;
using profile::Timing;

bool is_software(const EventLayout& event, u64 config) {
  return event.attr.type == PERF_TYPE_SOFTWARE && event.attr.config == config;
}

bool is_clock(const EventLayout& event) {
  return is_software(event, PERF_COUNT_SW_CPU_CLOCK) ||
         is_software(event, PERF_COUNT_SW_TASK_CLOCK);
}

// The kernel adjusts its period so that samples come at the rate asked for.
bool is_cycles_by_frequency(const EventLayout& event) {
  return event.attr.type == PERF_TYPE_HARDWARE &&
         static_cast<u32>(event.attr.config) == PERF_COUNT_HW_CPU_CYCLES && event.attr.freq &&
         event.attr.sample_freq != 0;
}

Error lack_of_events(const recording::Recording& recording, Timing timing, std::string_view lack) {
  const bool is_wall = timing == Timing::kWall;
  return {
      recording.input().name,
      fmt::format("{0} needs {1}. Record with `jitinject record {0} -- COMMAND`, or `perf "
                  "record -k mono --call-graph dwarf "
                  "{2}-e context-switches/period=1/ --switch-events COMMAND`",
                  is_wall ? "--wall" : "--off-cpu", lack, is_wall ? "-F 999 -e cpu-clock " : "")};
}

}  // namespace

TimeSpent::TimeSpent(const recording::Recording& recording, const Options& options, Passes& passes)
    : recording_(recording) {
  const std::vector<std::string> names = perfdata::event_names(recording.header());
  const std::string& wanted = options.event;
  const auto is_wanted = [&](const std::string& name) {
    return perfdata::is_word_of_event(wanted, name);
  };
  if (!wanted.empty() && std::ranges::none_of(names, is_wanted))
    throw Error(recording.input().name,
                fmt::format("no event {}; it has: {}", wanted, fmt::join(names, ", ")));
  // A process that hangs has no samples, though it was recorded with the right events.
  const auto blocked = recording::blocked_threads_in(recording.header());
  // --event chooses among those of its own kind.
  const auto sampled = [&](const auto& is_of_kind) {
    std::vector<const EventLayout*> found;
    for (const EventLayout& event : recording.decoder().layouts()) {
      if (is_of_kind(event) && (blocked || recording.scan().samples_by_event[event.index] > 0))
        found.push_back(&event);
    }
    std::ranges::stable_partition(
        found, [&](const EventLayout* event) { return is_wanted(names[event->index]); });
    return found;
  };

  const auto waits = sampled([&](const EventLayout& event) {
    return event.is_off_cpu || (event.time && (is_software(event, PERF_COUNT_SW_CONTEXT_SWITCHES) ||
                                               perfdata::counts_waits(names[event.index])));
  });
  if (waits.empty())
    throw lack_of_events(recording, options.timing, "a sample at each context switch");
  events_ = {waits.front()->index};
  if (!waits.front()->is_off_cpu &&
      !switches_.emplace(recording, *waits.front(), passes).has_returns() && !blocked)
    throw lack_of_events(recording, options.timing, "to know when each thread ran again");
  for (size_t i = 0; blocked && switches_ && i < blocked->threads.size(); ++i) {
    const recording::BlockedThread& thread = blocked->threads[i];
    const Range span{blocked->times.begin,
                     std::min(blocked->times.end, switches_->end_of_first_wait(thread.tid))};
    if (span.begin < span.end) unseen_waits_.push_back({thread, span});
  }
  if (options.timing != Timing::kWall) return;

  if (const auto clocks = sampled(is_clock); !clocks.empty()) {
    events_.push_back(clocks.front()->index);
    return;
  }
  std::set<u64> kinds_of_core;
  for (const EventLayout* event : sampled(is_cycles_by_frequency)) {
    if (kinds_of_core.insert(event->attr.config).second) events_.push_back(event->index);
  }
  if (events_.size() == 1)
    throw lack_of_events(recording, options.timing, "samples of the running time too");
}

Wait TimeSpent::of(const session::ResolvedSample& sample) const {
  const size_t index = sample.event.value_or(events_.front());
  if (index != events_.front()) {
    const EventLayout& event = recording_.decoder().layouts()[index];
    const u64 time = is_clock(event) ? sample.period : 1'000'000'000 / event.attr.sample_freq;
    const bool is_idle_task = sample.tid == 0;
    return {Range::sized(sample.time, is_idle_task ? 0 : time), profile::State::kRunning};
  }
  if (switches_) return switches_->wait_after(sample.fields);
  // perf notes a wait at its end, and only those of threads that sleep.
  const u64 length = std::min(sample.period, sample.time);
  return {{sample.time - length, sample.time}, profile::State::kBlocked};
}

}  // namespace jitinject::collect
