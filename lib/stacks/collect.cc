#include "stacks/collect.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/text.h"
#include "stacks/event_choice.h"
#include "stacks/remarks.h"

namespace jitinject::stacks {
namespace {

using recording::Recording;

Range sampled_times(const Recording& recording) {
  if (!recording.is_timed()) return recording.scan().times;
  Range times;
  for (const auto& [pid, its_times] : recording.scan().sample_times) times.include(its_times);
  return times;
}

class Collector {
 public:
  Collector(const Options& options, Passes& passes)
      : options_(options), passes_(passes), namer_(options.kallsyms, options.native_lines) {}

  Collected run() && {
    // The event, and shares of the time, are chosen over all inputs.
    std::vector<std::unique_ptr<Recording>> recordings;
    for (const std::string& path : options_.inputs) {
      recordings.push_back(
          std::make_unique<Recording>(path, perfdata::open_input(path, passes_), passes_));
      times_.include(sampled_times(*recordings.back()));
    }
    const EventChoice choice = choose_event(recordings, options_.selection.event);
    describe(choice, recordings.front()->decoder().layouts()[choice.indexes.front()].attr);
    for (size_t i = 0; i < recordings.size(); ++i) {
      add(*recordings[i], recordings[i]->decoder().layouts()[choice.indexes[i]]);
      recordings[i].reset();
    }

    const profile::Profile& profile = result_.profile;
    if (profile.total.samples == 0) {
      throw Error(fmt::format("{}", fmt::join(options_.inputs, ", ")),
                  why_nothing_is_left(choice, omissions_, times_));
    }
    result_.warnings = warnings_for(options_, choice, omissions_, missing_, profile.total.samples);
    return std::move(result_);
  }

 private:
  void describe(const EventChoice& choice, const perf_event_attr& attr) {
    profile::Profile& profile = result_.profile;
    const size_t more = options_.inputs.size() - 1;
    profile.title = printable(std::filesystem::path(options_.inputs.front()).filename().string());
    if (more > 0) profile.title += fmt::format(" and {} more", more);
    profile.event = printable(choice.name);
    profile.period_is_time =
        attr.type == PERF_TYPE_SOFTWARE &&
        (attr.config == PERF_COUNT_SW_CPU_CLOCK || attr.config == PERF_COUNT_SW_TASK_CLOCK);
    for (const std::string& label : options_.labels)
      profile.label_names.push_back(printable(label));
    if (!options_.weight) return;
    profile.formula = printable(options_.weight->text());
    profile.unit = options_.unit.empty() ? "count" : printable(options_.unit);
  }

  void add(const Recording& recording, const perfdata::EventLayout& event) {
    const std::optional<TimeSelection>& time = options_.selection.time;
    if (!event.time && (time || options_.keep_timeline)) {
      throw Error(recording.input().name,
                  fmt::format("its samples have no times, which {} needs (record with -T)",
                              time ? "--time" : "a Sysprof capture"));
    }
    jit::FunctionStore functions;
    const jit::Code code(recording, options_.sources, functions, passes_);
    const dso::SearchPaths places =
        dso::search_paths_for(recording, options_.sources, options_.native_files);
    const dso::DsosByMapping files = files_.add(recording, code.target(), places);
    std::optional<unwind::Unwinder> unwinder;
    if (unwind::has_user_stacks(event)) unwinder.emplace(recording, code, functions, files);

    Reading reading{recording,
                    code,
                    functions,
                    options_,
                    event,
                    time ? time->ranges(times_) : std::vector<Range>{},
                    EventFields(recording, event, options_),
                    unwinder ? &*unwinder : nullptr};
    profile::Profile& profile = result_.profile;
    profile::Timeline* timeline =
        options_.keep_timeline ? &profile.timelines.emplace_back() : nullptr;
    StackCounter counter(reading, profile.total.weight, omissions_, timeline);
    const model::Tallies tallies = count_stacks(reading, counter);

    passes_.begin("name");
    Merger merger(reading, namer_.name({recording, functions, files, places}, reading.sites.all()),
                  profile);
    passes_.begin("merge");
    std::vector<u32> numbers = merger.merge(counter, omissions_, missing_);
    files_.require_unchanged();
    functions.require_unchanged();
    if (timeline) timeline->close(std::move(numbers));
    result_.reports.push_back(report::make_report(
        recording, code, tallies, unwinder ? std::optional(unwinder->walks()) : std::nullopt));
  }

  model::Tallies count_stacks(Reading& reading, StackCounter& counter) {
    const recording::Scan& scan = reading.recording.scan();
    passes_.begin("count", scan.size());
    PerWorker<SampleReader> readers;
    std::vector<Batch> batches(pipeline_slots());
    pipeline(
        scan.chunks.size(),
        [&](size_t chunk, size_t slot) {
          readers.local(reading).read(scan.chunks[chunk], batches[slot]);
        },
        [&](size_t chunk, size_t slot) {
          counter.count(batches[slot]);
          passes_.advance(scan.chunks[chunk].positions.size());
        });
    counter.finish();

    model::Tallies tallies;
    readers.for_each([&](const SampleReader& reader) {
      for (const auto& [process, tally] : reader.tallies()) tallies[process] += tally;
    });
    return tallies;
  }

  const Options& options_;
  Passes& passes_;
  dso::Dsos files_;
  Namer namer_;
  Range times_;
  Omissions omissions_;
  MissingSymbols missing_;
  Collected result_;
};

}  // namespace

Collected collect(const Options& options, Passes& passes) {
  return Collector(options, passes).run();
}

}  // namespace jitinject::stacks
