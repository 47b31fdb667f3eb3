#include <ctime>

#include "jit/sources.h"

namespace jitinject::jit {
namespace {

// Clocks that differ do so by hours or years. A process can idle for long before it compiles, but
// only while we record, and it can compile for a while after we stop.
constexpr u64 kMaxDistance = 600'000'000'000;

// The times at which the process can have written its dump.
Range expected_times(const Recording& recording, const Source& source) {
  const model::Processes& processes = recording.processes();
  const u64 marked = source.opened_at.empty() ? 0 : source.opened_at.front();
  return {std::max(marked, processes[source.process].lifetime.begin), recording.scan().times.end};
}

bool samples_are_monotonic(const Recording& recording) {
  return std::ranges::all_of(
      recording.decoder().layouts(), [](const perfdata::EventLayout& layout) {
        return layout.attr.use_clockid && layout.attr.clockid == CLOCK_MONOTONIC;
      });
}

}  // namespace

Clock relate_clock(const Recording& recording, const Source& source) {
  if (!recording.is_timed()) return Clock::kNoSampleTimes;
  const jitdump::Dump& dump = *source.file->dump();
  const Range times = dump.times();
  if (times.empty()) return Clock::kSame;

  const Range expected = expected_times(recording, source);
  const bool is_monotonic = samples_are_monotonic(recording);
  const u64 distance = is_monotonic ? expected.distance_to(times) : UINT64_MAX;
  if (!dump.header().claims_cycles) {
    if (!is_monotonic) return Clock::kOtherClock;
    return distance <= kMaxDistance ? Clock::kSame : Clock::kFarOff;
  }

  const std::optional<perfdata::TimeConversion>& conversion = recording.scan().time_conversion;
  const u64 converted_distance =
      conversion
          ? expected.distance_to({conversion->to_time(times.begin), conversion->to_time(times.end)})
          : UINT64_MAX;
  if (converted_distance <= std::min(distance, kMaxDistance)) return Clock::kConverted;
  // Soon after boot, true cycle counts are not far from nanoseconds either, so here they must meet.
  if (distance == 0) return Clock::kNotCycles;
  if (!conversion) return Clock::kUnconvertible;
  return is_monotonic ? Clock::kFarOff : Clock::kOtherClock;
}

}  // namespace jitinject::jit
