#include "stacks/collect.h"

#include <fmt/format.h>

#include <numeric>

#include "base/text.h"
#include "recording/recorded_command.h"
#include "session/open.h"
#include "stacks/merger.h"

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
  profile.program = printable(recording::name_of_program(*recordings.front()));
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

struct Counted {
  session::Coverage coverage;
  std::vector<NamedSite> sites;
};

Counted count_and_name(session::Session& session, std::string_view pass,
                       const std::vector<size_t>& events, StackCounter& counter, Namer& namer,
                       Passes& passes) {
  Counted counted;
  counted.sites = namer.name(session, [&] {
    session::SiteTable table(session.recording());
    counted.coverage = session::walk_samples(
        session, {pass, [&] { return counter.make_consumer(); }, events, &table}, passes);
    passes.begin("name");
    return table.all();
  });
  return counted;
}

// Adds one recording after another to a profile.
class Collector {
 public:
  Collector(const recording::Recordings& recordings, const Options& options,
            std::unique_ptr<Namer> namer, Passes& passes)
      : options_(options),
        passes_(passes),
        namer_(std::move(namer)),
        result_(prepare(recordings, options)) {}

  // The sessions come in the order of the recordings.
  Examined add(session::Session& session);
  Collected finish() &&;

 private:
  const Options& options_;
  Passes& passes_;
  std::unique_ptr<Namer> namer_;
  Collected result_;
  profile::StackTally stacks_;
  size_t recording_count_ = 0;
  u64 next_position_ = 0;
};

Examined Collector::add(session::Session& session) {
  const Recording& recording = session.recording();
  std::vector<size_t> events = result_.event.indexes[recording_count_++];
  std::optional<TimeSpent> time_spent;
  if (options_.timing != Timing::kSamples) {
    events = time_spent.emplace(recording, options_, passes_).events();
    result_.wait_losses += time_spent->losses();
  }
  const perfdata::EventLayout& event = recording.decoder().layouts()[events.front()];
  const std::optional<TimeSelection>& time = options_.selection.time;
  if (!event.time && (time || options_.needs_times)) {
    throw Error(recording.input().name,
                fmt::format("its samples have no times, which {} needs (record with -T)",
                            time ? "a selection by time" : "a Sysprof capture"));
  }
  profile::Profile& profile = result_.profile;
  if (!event.time) profile.timeline.reset();
  profile::Timeline* timeline = profile.timeline ? &*profile.timeline : nullptr;
  StackCounter counter(recording, options_, EventFields(recording, event, options_),
                       time ? time->ranges(result_.times) : std::vector<Range>{},
                       profile.total.weight, result_.omissions, timeline,
                       time_spent ? &*time_spent : nullptr);
  Counted counted = count_and_name(session, "count", events, counter, *namer_, passes_);

  passes_.begin("merge");
  Merger merger(recording, options_, counter, counted.coverage.deepest_chain());
  NameGaps gaps = merger.add_names(std::move(counted.sites), profile, result_.omissions);
  session.require_unchanged();
  // Memory is at its peak from here on, and the last recording's symbols have served.
  if (recording_count_ == result_.event.indexes.size()) namer_.reset();
  std::vector<u32> ids = merger.move_stacks(stacks_, next_position_);
  next_position_ += recording.scan().size();
  if (timeline) timeline->end_recording(std::move(ids));
  return {std::move(counted.coverage), std::move(gaps)};
}

Collected Collector::finish() && {
  auto [stacks, numbers] = std::move(stacks_).in_order();
  result_.profile.stacks = std::move(stacks);
  if (result_.profile.timeline) result_.profile.timeline->renumber(numbers);
  return std::move(result_);
}

}  // namespace

Collected collect(const Options& options, const OnExamined& on_examined, Passes& passes) {
  auto namer = std::make_unique<Namer>(options.kallsyms, options.native_lines);
  recording::Recordings recordings = open_inputs(options, passes);
  Collector collector(recordings, options, std::move(namer), passes);
  auto dsos = std::make_shared<dso::Dsos>();
  for (std::shared_ptr<const Recording>& recording : recordings) {
    session::Session session(std::move(recording), options.session, passes, dsos);
    on_examined(session, collector.add(session));
  }
  dsos.reset();  // to make room for ordering the stacks
  return std::move(collector).finish();
}

Collected collect_from(session::Session& session, const Options& options,
                       const OnExamined& on_examined, Passes& passes) {
  Collector collector({session.shared_recording()}, options,
                      std::make_unique<Namer>(options.kallsyms, options.native_lines), passes);
  on_examined(session, collector.add(session));
  return std::move(collector).finish();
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
  Namer namer(kallsyms, false);
  Counted counted = count_and_name(session, "survey", events, counter, namer, passes);

  GapCounter gaps(counted.sites);
  parallel_for(profile::StackTally::kShards, [&](size_t shard) {
    GapCounter::Part& part = gaps.local();
    counter.stacks().for_each_in(shard, [&](const profile::StackTally::Stack& stack) {
      part.add(stack.key.subspan(1), stack.totals.samples);
    });
  });
  session.require_unchanged();
  return {std::move(counted.coverage), gaps.sum()};
}

}  // namespace jitinject::stacks
