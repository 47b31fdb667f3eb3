#include "stacks/collect.h"

#include <fmt/format.h>

#include <numeric>

#include "base/text.h"

namespace jitinject::stacks {
namespace {

using recording::Recording;

Range sampled_times(const Recording& recording) {
  return recording.is_timed() ? recording.scan().sampled_span : recording.scan().times;
}

void describe(const Options& options, const EventChoice& choice, const perfdata::EventLayout& event,
              profile::Profile& profile) {
  const perf_event_attr& attr = event.attr;
  const size_t more = options.inputs.size() - 1;
  profile.title = printable(std::filesystem::path(options.inputs.front()).filename().string());
  if (more > 0) profile.title += fmt::format(" and {} more", more);
  profile.event = printable(choice.name);
  profile.period_is_time = attr.type == PERF_TYPE_SOFTWARE &&
                           (attr.config == PERF_COUNT_SW_CPU_CLOCK ||
                            attr.config == PERF_COUNT_SW_TASK_CLOCK || event.is_off_cpu);
  for (const std::string& label : options.labels) profile.label_names.push_back(printable(label));
  if (!options.weight) return;
  profile.formula = printable(options.weight->text());
  profile.unit = options.unit.empty() ? "count" : printable(options.unit);
}

Examined add(session::Session& session, const std::vector<size_t>& events, const Options& options,
             Namer& namer, Collected& result, Passes& passes) {
  const Recording& recording = session.recording();
  const perfdata::EventLayout& event = recording.decoder().layouts()[events.front()];
  const std::optional<TimeSelection>& time = options.selection.time;
  if (!event.time && (time || options.needs_times)) {
    throw Error(recording.input().name,
                fmt::format("its samples have no times, which {} needs (record with -T)",
                            time ? "a selection by time" : "a Sysprof capture"));
  }
  profile::Profile& profile = result.profile;
  if (!event.time) profile.timeline.reset();
  profile::Timeline* timeline = profile.timeline ? &*profile.timeline : nullptr;
  StackCounter counter(recording, options, EventFields(recording, event, options),
                       time ? time->ranges(result.times) : std::vector<Range>{},
                       profile.total.weight, result.omissions, timeline);
  session::SiteTable sites;
  Examined examined{session::walk_samples(
      session, {"count", [&] { return counter.make_consumer(); }, events, &sites}, passes)};

  passes.begin("name");
  Merger merger(recording, options, counter, namer.name(session, sites.all()), profile);
  passes.begin("merge");
  std::vector<u32> numbers =
      merger.merge(examined.coverage.deepest_chain(), result.omissions, examined.gaps);
  session.require_unchanged();
  if (timeline) timeline->end_recording(std::move(numbers));
  return examined;
}

}  // namespace

Collected collect(const Options& options, const OnExamined& on_examined, Passes& passes) {
  Collected result;
  Namer namer(options.kallsyms, options.native_lines);
  // The event, and shares of the time, are chosen over all inputs.
  recording::Recordings recordings = recording::open_recordings(options.inputs, passes);
  for (const auto& recording : recordings) result.times.include(sampled_times(*recording));
  const EventChoice& choice = result.event = choose_event(recordings, options.selection.event);
  describe(options, choice, recordings.front()->decoder().layouts()[choice.indexes.front().front()],
           result.profile);

  if (options.keep_timeline) result.profile.timeline.emplace();
  const auto dsos = std::make_shared<dso::Dsos>();
  for (size_t i = 0; i < recordings.size(); ++i) {
    session::Session session(std::move(recordings[i]), options.session, passes, dsos);
    on_examined(session, add(session, choice.indexes[i], options, namer, result, passes));
  }
  return result;
}

Examined examine(session::Session& session, const std::string& kallsyms, Passes& passes) {
  const Recording& recording = session.recording();
  std::vector<size_t> events(recording.decoder().layouts().size());
  std::iota(events.begin(), events.end(), 0);
  const Options all;
  Omissions omissions;
  StackCounter counter(recording, all,
                       EventFields(recording, recording.decoder().layouts().front(), all), {}, 0,
                       omissions, nullptr);
  session::SiteTable sites;
  Examined examined{session::walk_samples(
      session, {"survey", [&] { return counter.make_consumer(); }, events, &sites}, passes)};

  passes.begin("name");
  Namer namer(kallsyms, false);
  const std::vector<NamedSite> named = namer.name(session, sites.all());
  const profile::StackTable& stacks = counter.stacks();
  for (u32 stack = 0; stack < stacks.size(); ++stack)
    examined.gaps.add(stacks.keys[stack].subspan(kFirstLabelWord), stacks.totals[stack].samples,
                      named);
  session.require_unchanged();
  return examined;
}

}  // namespace jitinject::stacks
