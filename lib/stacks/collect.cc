#include "stacks/collect.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <numeric>

#include "base/text.h"
#include "recording/recorded_command.h"
#include "session/open.h"

namespace jitinject::stacks {
namespace {

using recording::Recording;

recording::Recordings open_inputs(const Options& options, Passes& passes) {
  if (options.inputs.size() != 1) return recording::open_recordings(options.inputs, passes);
  return {session::open_to_unwind(options.inputs.front(), options.session,
                                  session::StackForm::kWalk, passes)
              .recording};
}

Range sampled_times(const Recording& recording, Timing timing) {
  return recording.is_timed() && timing == Timing::kSamples ? recording.scan().sampled_span
                                                            : recording.scan().times;
}

void describe_origin(const recording::Recordings& recordings, const Options& options,
                     profile::Profile& profile) {
  const perfdata::Header& header = recordings.front()->header();
  const std::filesystem::path first = options.inputs.empty() ? "" : options.inputs.front();
  profile.title = printable(first.filename().string());
  if (options.inputs.size() > 1)
    profile.title += fmt::format(" and {} more", options.inputs.size() - 1);
  std::vector<std::string> words;
  for (const std::string& word : recording::recorded_command(header))
    words.push_back(shell_word(word));
  profile.command = printable(fmt::format("{}", fmt::join(words, " ")));
  profile.date = header.start_date();
}

void describe_measure(const Options& options, const EventChoice& choice,
                      const perfdata::EventLayout& event, profile::Profile& profile) {
  const perf_event_attr& attr = event.attr;
  profile.event = printable(choice.name);
  profile.period_is_time = attr.type == PERF_TYPE_SOFTWARE &&
                           (attr.config == PERF_COUNT_SW_CPU_CLOCK ||
                            attr.config == PERF_COUNT_SW_TASK_CLOCK || event.is_off_cpu);
  if (!options.weight) return;
  profile.formula = printable(options.weight->text());
  profile.unit = options.unit.empty() ? "count" : printable(options.unit);
}

// The event, and shares of the time, are chosen over all inputs.
Collected prepare(const recording::Recordings& recordings, const Options& options) {
  Collected result;
  for (const auto& recording : recordings)
    result.times.include(sampled_times(*recording, options.timing));
  describe_origin(recordings, options, result.profile);
  profile::Profile& profile = result.profile;
  for (const std::string& label : options.labels) profile.label_names.push_back(printable(label));
  if (options.keep_timeline) profile.timeline.emplace();
  if (options.timing == Timing::kSamples) {
    const EventChoice& choice = result.event = choose_event(recordings, options.selection.event);
    describe_measure(options, choice,
                     recordings.front()->decoder().layouts()[choice.indexes.front().front()],
                     profile);
  } else {
    result.event.indexes.resize(recordings.size());
    profile.formula = profile.event = result.event.name = measure_of(options.timing);
    profile.unit = "nanoseconds";
    profile.has_waits = profile.period_is_time = true;
  }
  return result;
}

Examined add(session::Session& session, std::vector<size_t> events, const Options& options,
             Namer& namer, Collected& result, Passes& passes) {
  const Recording& recording = session.recording();
  std::optional<TimeSpent> time_spent;
  if (options.timing != Timing::kSamples) {
    events = time_spent.emplace(recording, options, passes).events();
    result.wait_losses += time_spent->losses();
  }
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
                       profile.total.weight, result.omissions, timeline,
                       time_spent ? &*time_spent : nullptr);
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
  Namer namer(options.kallsyms, options.native_lines);
  recording::Recordings recordings = open_inputs(options, passes);
  Collected result = prepare(recordings, options);
  const auto dsos = std::make_shared<dso::Dsos>();
  for (size_t i = 0; i < recordings.size(); ++i) {
    session::Session session(std::move(recordings[i]), options.session, passes, dsos);
    on_examined(session, add(session, result.event.indexes[i], options, namer, result, passes));
  }
  return result;
}

Collected collect_from(session::Session& session, const Options& options,
                       const OnExamined& on_examined, Passes& passes) {
  Namer namer(options.kallsyms, options.native_lines);
  Collected result = prepare({session.shared_recording()}, options);
  on_examined(session, add(session, result.event.indexes.front(), options, namer, result, passes));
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
