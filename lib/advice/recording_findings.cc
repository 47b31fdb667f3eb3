#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

#include "advice/findings.h"
#include "base/text.h"
#include "recording/recorded_command.h"

namespace jitinject::advice {
namespace {

using jit::Clock;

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

// The time after which `--switch-output=10s` starts a new piece. 0 for a size or a signal.
u64 time_for_each_piece(const std::vector<std::string>& command) {
  constexpr std::string_view kUnits = "smhd";
  constexpr std::array<u64, 4> kSeconds{1, 60, 3600, 86'400};
  for (const std::string_view word : command) {
    const size_t unit = word.starts_with("--switch-o") ? kUnits.find(word.back()) : kUnits.size();
    if (unit >= kUnits.size()) continue;
    const std::string_view number = word.substr(0, word.size() - 1).substr(word.find('=') + 1);
    return parse_number<u16>(number).value_or(0) * kSeconds[unit] * 1'000'000'000;
  }
  return 0;
}

// perf does not number its pieces, so only the time without samples shows that one is missing.
bool lacks_piece_between(const recording::PieceSamples& before,
                         const recording::PieceSamples& after, u64 time_for_each) {
  if (before.times.empty() || after.times.empty() || after.times.begin <= before.times.end)
    return false;
  const u64 silence = after.times.begin - before.times.end;
  const u64 sampled = saturating_add(before.times.size(), after.times.size());
  const u64 samples = before.count + after.count;
  const bool is_unusual =
      samples >= 20 && silence / 20 > std::max(sampled / samples, sampled / 100);
  if (time_for_each == 0) return is_unusual;
  const bool outlasts_two = saturating_add(sampled, silence) > time_for_each / 10 * 21;
  return silence >= time_for_each / 20 * 19 && (is_unusual || outlasts_two);
}

void add_missing_pieces(const Evidence& evidence, std::vector<Finding>& findings) {
  const std::vector<recording::PieceSamples>& pieces = evidence.recording.scan().pieces;
  const u64 time_for_each = time_for_each_piece(evidence.command);
  for (size_t i = 1; evidence.recording.is_timed() && i < pieces.size(); ++i) {
    if (!lacks_piece_between(pieces[i - 1], pieces[i], time_for_each)) continue;
    findings.push_back(
        {"piece-missing", true,
         fmt::format("a piece seems to be missing between {} and {}: there is no sample from {} "
                     "to {}",
                     pieces[i - 1].file, pieces[i].file, seconds(pieces[i - 1].times.end - 1),
                     seconds(pieces[i].times.begin)),
         "Unless the program was idle then, the totals are short. Give all files of the run."});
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

std::string how_to_lose_fewer(const Evidence& evidence) {
  const auto perfs =
      std::ranges::subrange(evidence.command.begin(), std::ranges::find(evidence.command, "--"));
  const bool has_size = std::ranges::any_of(perfs, recording::sets_buffer_size);
  if (evidence.is_by_record) {
    return "Record with a lower frequency (`-F`), or a larger buffer, such as `--perf-arg=-m128M`. "
           "That needs root, or a higher `ulimit -l`.";
  }
  return fmt::format("Give perf record a larger buffer (`-m{}`) or a lower frequency (`-F`).",
                     has_size ? "" : " 4096");
}

void add_clocks(const jit::Code& code, std::vector<Finding>& findings) {
  std::set<Clock> said{Clock::kSame, Clock::kConverted};
  for (const jit::Source& source : code.sources()) {
    if (source.file && said.insert(source.clock).second)
      findings.push_back(clock_finding(source.clock, source.file->path()));
  }
}

}  // namespace

std::vector<Finding> recording_findings(const Evidence& evidence) {
  const recording::Recording& recording = evidence.recording;
  std::vector<Finding> findings;
  add_damage(recording.input().damage, findings);
  add_missing_pieces(evidence, findings);
  add_clocks(evidence.code, findings);

  // perf record counts the same losses again, by event, when it ends.
  if (const u64 lost = std::max(recording.scan().lost_records, recording.scan().lost_samples)) {
    findings.push_back({"records-lost", true,
                        fmt::format("the kernel lost {} while recording", counted(lost, "record")),
                        how_to_lose_fewer(evidence)});
  }
  const bool has_stacks =
      recording.decoder().any_event_has(PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER);
  if (!has_stacks && evidence.total.samples > 0) {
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

}  // namespace jitinject::advice
