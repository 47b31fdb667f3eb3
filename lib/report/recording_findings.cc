#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

#include "base/text.h"
#include "report/findings.h"

namespace jitinject::report {
namespace {

using jit::Clock;
using unwind::Statistics;
using unwind::Stop;

constexpr std::string_view kRecordMonotonic = "Record with `perf record -k mono`.";

void add_damage(const perfdata::Damage& damage, std::vector<Finding>& findings) {
  if (damage.recorder_killed) {
    findings.push_back(
        {"recorder-killed", true,
         damage.file + " was never finished; its whole records are kept, but its build ids and "
                       "machine details were not written",
         "Stop perf record with SIGINT or SIGTERM, not SIGKILL."});
  } else if (damage.cut_short) {
    findings.push_back({"recording-cut", true,
                        damage.file + " is cut short; its whole records are kept",
                        "Copy it again, or check that the disk was not full."});
  } else if (!damage.dropped_features.empty()) {
    findings.push_back(
        {"recording-cut", true,
         fmt::format(
             "{} is cut short or damaged after its records; header features {} are left out",
             damage.file, fmt::join(damage.dropped_features, ", ")),
         "Copy it again."});
  }
}

Finding clock_finding(Clock clock, const std::string& dump) {
  constexpr std::string_view kConsequence =
      "so where an address was reused, the last function loaded there gets all its samples";
  const auto mismatch = [&](const std::string& cause, std::string_view remedy) {
    return Finding{"clock-mismatch", true, fmt::format("{}, {}", cause, kConsequence),
                   std::string(remedy)};
  };
  switch (clock) {
    case Clock::kNotCycles:
      return {"clock-mislabelled", true,
              dump + " claims cycle counts, but its times fit the samples' clock as they are",
              "Unset JITDUMP_USE_ARCH_TIMESTAMP, or report this to the runtime's makers."};
    case Clock::kOtherClock:
      return mismatch("the samples' clock is not the dump's", kRecordMonotonic);
    case Clock::kUnconvertible:
      return mismatch(
          dump + " has cycle counts for times, which the recording cannot convert to its clock",
          "Unset JITDUMP_USE_ARCH_TIMESTAMP, and record with `perf record -k mono`.");
    case Clock::kNoSampleTimes:
      return mismatch("the samples have no clock times", "Record with `perf record -k mono -T`.");
    default:
      return mismatch(
          "the clock times in " + dump + " are far from the recording's",
          "Check that this dump is from the recorded run, and that no time namespace was in use.");
  }
}

void add_clocks(const jit::Code& code, std::vector<Finding>& findings) {
  std::set<Clock> said{Clock::kSame, Clock::kConverted};
  for (const jit::Source& source : code.sources()) {
    if (source.file && said.insert(source.clock).second)
      findings.push_back(clock_finding(source.clock, source.file->path()));
  }
}

u64 sum_of(const Statistics::CountsByFile& counts) {
  u64 sum = 0;
  for (const auto& [path, count] : counts) sum += count;
  return sum;
}

std::string larger_stack(u32 size) {
  constexpr u32 kLargest = 65528;
  if (size >= kLargest) {
    return "No dump can be larger. Build with -fno-omit-frame-pointer, and record with `-g`.";
  }
  return fmt::format(
      "Record with `--call-graph dwarf,{}`, and a lower frequency (`-F`) if the file "
      "grows too large.",
      std::min(kLargest, 4 * std::max(size, 2048U)));
}

}  // namespace

std::vector<Finding> recording_findings(const recording::Recording& recording,
                                        const jit::Code& code, const model::Tally& total) {
  std::vector<Finding> findings;
  add_damage(recording.input().damage, findings);
  add_clocks(code, findings);

  // perf record counts the same losses again, by event, when it ends.
  if (const u64 lost = std::max(recording.scan().lost_records, recording.scan().lost_samples)) {
    findings.push_back(
        {"records-lost", true,
         fmt::format("the kernel lost {} while recording", counted(lost, "record")),
         "Give perf record a larger buffer (`-m 4096`) or a lower frequency (`-F`)."});
  }
  const bool has_stacks =
      recording.decoder().any_event_has(PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER);
  if (!has_stacks && total.samples > 0) {
    findings.push_back({"no-call-chains", false,
                        "the recording has no call chains, so callers are not shown",
                        "Record with `perf record -g`."});
  }
  if (const model::Mapping* image = recording.injected_image()) {
    findings.push_back(
        {"already-injected", false,
         fmt::format("{} was already injected: it maps {}", recording.input().name, image->path),
         "Give it to perf report as it is. To inject again, start from the original recording."});
  }
  return findings;
}

std::string worst_of(const Statistics::CountsByFile& counts) {
  constexpr size_t kMostShown = 3;
  std::vector<std::pair<std::string, u64>> sorted(counts.begin(), counts.end());
  std::ranges::stable_sort(sorted, std::greater{}, &std::pair<std::string, u64>::second);
  std::vector<std::string> names;
  for (const auto& [path, count] : std::span(sorted).first(std::min(sorted.size(), kMostShown)))
    names.push_back(path.empty() ? "JIT code" : path);
  if (sorted.size() > kMostShown) names.push_back(grouped(sorted.size() - kMostShown) + " more");
  return fmt::format("{}", fmt::join(names, ", "));
}

std::vector<Finding> unwind_findings(const Statistics& walks) {
  std::vector<Finding> findings;
  // A few stacks of any recording are cut, so it takes a share to make a warning.
  const auto add = [&](std::string_view code, u64 count, u64 warning_percent,
                       const std::string& cause, std::string remedy) {
    if (count == 0) return;
    findings.push_back({code, 100 * count >= warning_percent * walks.total(),
                        fmt::format("{} of {} stopped early: {}", grouped(count),
                                    counted(walks.total(), "stack"), cause),
                        std::move(remedy)});
  };
  add("dump-too-short", walks.count(Stop::kStackTooShort), 10,
      fmt::format("the stack is deeper than its dump of {} bytes", grouped(walks.stack_size)),
      larger_stack(walks.stack_size));
  add("file-missing", sum_of(walks.missing), 1, "cannot find " + worst_of(walks.missing),
      std::string(kBringFiles));
  add("file-of-other-build", sum_of(walks.other_build), 1,
      "found only another build of " + worst_of(walks.other_build), std::string(kBringFiles));
  add("no-unwind-data", walks.count(Stop::kNoUnwindData), 10,
      "neither unwind data nor a frame pointer in " + worst_of(walks.without_data),
      "Install the debug files, or build with -fasynchronous-unwind-tables. A JIT must write "
      "unwind "
      "records or keep frame pointers (JVM: -XX:+PreserveFramePointer).");
  add("stack-of-32-bit-process", walks.count(Stop::kUnsupported), 0,
      "stacks of 32-bit processes cannot be unwound",
      "Inject without --unwind, and perf will unwind them.");
  return findings;
}

}  // namespace jitinject::report
