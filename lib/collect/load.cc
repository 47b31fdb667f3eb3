#include "collect/load.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <malloc.h>

#include "base/text.h"
#include "collect/event_choice.h"
#include "collect/exports.h"
#include "collect/recorded_stacks.h"
#include "profile/builder.h"
#include "profile/roles.h"
#include "recording/blocked_threads.h"
#include "recording/recorded_command.h"
#include "streaming/open.h"

namespace jitinject::collect {
namespace {

using profile::Measure;
using profile::Profile;
using profile::Timing;
using recording::Recording;
using recording::Recordings;

Recordings open_recordings(const Inputs& inputs, const Options& options, Passes& passes) {
  if (inputs.size() != 1) return recording::open_recordings(inputs, passes);
  return {
      streaming::open_to_unwind(inputs.front(), options.session, session::StackForm::kWalk, passes)
          .recording};
}

Range sampled_times(const Recording& recording, Timing timing) {
  if (const auto blocked = recording::blocked_threads_in(recording.header());
      blocked && timing != Timing::kSamples) {
    Range times = blocked->times;
    times.include(recording.scan().times);
    return times;
  }
  return recording.is_timed() && timing == Timing::kSamples ? recording.scan().sampled_span
                                                            : recording.scan().times;
}

Measure measure_of(const std::string& name, const perfdata::EventLayout& event,
                   const Options& options) {
  const perf_event_attr& attr = event.attr;
  Measure measure{printable(name),
                  attr.type == PERF_TYPE_SOFTWARE &&
                      (attr.config == PERF_COUNT_SW_CPU_CLOCK ||
                       attr.config == PERF_COUNT_SW_TASK_CLOCK || event.is_off_cpu)};
  weigh_as_asked(measure, options);
  return measure;
}

std::string title_of(const Inputs& inputs) {
  const std::string first = printable(std::filesystem::path(inputs.front()).filename().string());
  return inputs.size() == 1 ? first : fmt::format("{} and {} more", first, inputs.size() - 1);
}

// Adds one input after another to a profile. All recordings come before any export.
class Loader {
 public:
  Loader(const Options& options, Passes& passes) : options_(options), passes_(passes) {}

  // The event, and shares of the time, are chosen over all recordings.
  void prepare(const Recordings& recordings);
  // The sessions come in the order of the recordings. The last one frees the symbols in `namer`.
  void add(session::Session& session, std::unique_ptr<Namer>& namer,
           const std::optional<unwind::Statistics>& walks = {});
  void add_export(const std::string& path);
  Profile finish() &&;

  std::string why_nothing_is_left() const {
    return collect::why_nothing_is_left(omissions_, description_.measure, event_.others, times_);
  }
  bool has_samples() const { return builder_.total().samples != 0; }

 private:
  void apply_terms(profile::Draft& draft);

  const Options& options_;
  Passes& passes_;
  profile::Builder builder_;
  profile::Description description_;
  std::string first_name_;  // of the input that the description is of
  std::optional<profile::Timeline> timeline_;
  Omissions omissions_;

  EventChoice event_;
  Range times_;  // of all samples, selected or not
  size_t recordings_added_ = 0;
};

void Loader::prepare(const Recordings& recordings) {
  const Recording& first = *recordings.front();
  first_name_ = first.input().name;
  for (const auto& recording : recordings)
    times_.include(sampled_times(*recording, options_.timing));
  if (options_.keep_timeline) timeline_.emplace();
  if (options_.timing == Timing::kSamples) {
    event_ = choose_event(recordings, options_.event);
    description_.measure = measure_of(
        event_.name, first.decoder().layouts()[event_.indexes.front().front()], options_);
  } else {
    event_.indexes.resize(recordings.size());
    description_.measure = Measure::of_waits(options_.timing);
  }

  description_.program = printable(recording::name_of_program(first));
  description_.cpu = printable(first.header().feature_text(perfdata::feature::kCpuDesc));
  description_.exit_status = recording::exit_status_in(first.header());
  description_.date = first.header().start_date();
  description_.lacks_native_lines = !options_.native_lines;
  for (size_t i = 0; options_.event.empty() && i < event_.others.size(); ++i)
    description_.other_events.push_back(printable(event_.others[i]));
  profile::Filters& filters = description_.filters.emplace();
  if (options_.time) filters.time = options_.time->description();
  filters.add(options_.selection);
}

void Loader::apply_terms(profile::Draft& draft) {
  constexpr std::string_view kWarning =
      "inlined functions and source maps are left out, because some runs lack them. Make the "
      "baseline again to compare in the source's terms";
  if (options_.as_compiled && draft.reduce_to_compiled() &&
      !std::ranges::count(description_.warnings, kWarning))
    description_.warnings.emplace_back(kWarning);
}

void Loader::add(session::Session& session, std::unique_ptr<Namer>& namer,
                 const std::optional<unwind::Statistics>& walks) {
  const std::vector<size_t>& events = event_.indexes[recordings_added_++];
  const std::vector<Range> times =
      options_.time ? options_.time->ranges(times_) : std::vector<Range>();
  const bool is_last = recordings_added_ == event_.indexes.size();
  if (is_last) namer->expect_last_recording();
  RecordedStacks recorded =
      count_stacks(session, options_, events, times, timeline_, *namer, passes_);
  omissions_ += recorded.omissions;
  description_.times.include(recorded.times);
  description_.is_as_compiled |= recorded.is_as_compiled;
  apply_terms(recorded.draft);
  session.require_unchanged();
  // Memory is at its peak from here on.
  if (is_last) namer.reset();

  profile::Builder::Added added =
      builder_.add(std::move(recorded.draft), session.recording().input().name, options_.selection,
                   std::bind_front(&GapCounter::add, &recorded.gaps));
  omissions_.filtered += added.filtered;
  if (timeline_) timeline_->end_recording(std::move(added.stack_ids));
  if (walks) recorded.coverage.unwinding = walks;
  const advice::NameGaps gaps = recorded.gaps.sum();
  description_.reports.push_back(advice::make_report(session, recorded.coverage, &gaps));
}

void Loader::add_export(const std::string& path) {
  passes_.begin("open");
  auto [name, stored, selection] = read_export(path, options_);
  auto& [description, draft, samples] = stored;
  if (first_name_.empty()) {
    first_name_ = name;
    description_ = std::move(description);
  } else {
    require_alike(description_.measure, first_name_, description.measure, name);
    require_alike(description_.filters, first_name_, description.filters, name);
    if (!description.filters) description_.filters.reset();
    description_.lacks_native_lines |= description.lacks_native_lines;
    description_.is_as_compiled |= description.is_as_compiled;
    description_.times.end = saturating_add(description_.times.end, description.times.size());
    std::ranges::move(description.warnings, std::back_inserter(description_.warnings));
    std::ranges::move(description.reports, std::back_inserter(description_.reports));
  }
  timeline_.reset();

  passes_.begin("merge");
  apply_terms(draft);
  omissions_.samples += samples;
  omissions_.filtered += builder_.add(std::move(draft), name, selection).filtered;
}

Profile Loader::finish() && {
  Profile profile = std::move(builder_).finish(std::move(description_), std::move(timeline_));
  profile.charging = options_.charging;
  assign_roles(profile);
  for (const std::string& warning : warnings_for(omissions_, profile.measure)) {
    if (!std::ranges::count(profile.warnings, printable(warning)))
      profile.warnings.push_back(printable(warning));
  }
  return profile;
}

void add_recordings(const Inputs& inputs, const Options& options, Loader& loader, Passes& passes) {
  auto namer = std::make_unique<Namer>(options.kallsyms, options.native_lines);
  Recordings recordings = open_recordings(inputs, options, passes);
  loader.prepare(recordings);
  const auto dsos = std::make_shared<dso::Dsos>();
  for (std::shared_ptr<const Recording>& recording : recordings) {
    session::Session session(std::move(recording), options.session, passes, dsos);
    loader.add(session, namer);
  }
}

}  // namespace

Profile load(const Inputs& inputs, const Options& options, Passes& passes) {
  passes.begin("open");
  Inputs recordings;
  Inputs exports;
  for (const std::string& input : inputs)
    (export_version_of(input) == 0 ? recordings : exports).push_back(input);

  Loader loader(options, passes);
  if (!recordings.empty()) add_recordings(recordings, options, loader, passes);
  for (const std::string& path : exports) loader.add_export(path);
  if (!loader.has_samples())
    throw Error(fmt::format("{}", fmt::join(inputs, ", ")), loader.why_nothing_is_left());
  Profile profile = std::move(loader).finish();
  profile.title = title_of(inputs);
  // Reading an export leaves holes in the threads' heaps, which nothing later fits.
  if (!exports.empty()) malloc_trim(0);
  return profile;
}

Profile load(session::Session& session, const Options& options,
             const std::optional<unwind::Statistics>& walks, Passes& passes) {
  Loader loader(options, passes);
  const std::vector<u64>& samples = session.recording().scan().samples_by_event;
  if (std::ranges::all_of(samples, std::logical_not{}) &&
      !recording::blocked_threads_in(session.recording().header())) {
    Profile empty = std::move(loader).finish();
    empty.reports = {advice::make_report(session, {})};
    return empty;
  }
  auto namer = std::make_unique<Namer>(options.kallsyms, options.native_lines);
  loader.prepare({session.shared_recording()});
  loader.add(session, namer, walks);
  return std::move(loader).finish();
}

}  // namespace jitinject::collect
