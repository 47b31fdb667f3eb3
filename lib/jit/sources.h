// The dumps and perf maps of a recording: where to look, and what was found.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "jit/jit_file.h"
#include "recording/recording.h"

namespace jitinject::jit {

using recording::Recording;

using Cwasms = std::vector<std::shared_ptr<const wasm::Cwasm>>;

struct NamedSource {
  std::string path;
  std::optional<u32> pid;
};

struct SourceOptions {
  std::vector<std::filesystem::path> folders;
  std::vector<NamedSource> dumps;
  std::vector<NamedSource> maps;
  std::filesystem::path copies;  // the kCopiesFolder of a run whose recording is not beside it
  u64 grace = 100'000'000;       // nanoseconds
  std::optional<u64> line_bias;  // detected if not given
};

// How a dump's times relate to the samples'.
enum class Clock : u8 {
  kSame,
  kConverted,      // cycle counts, through TIME_CONV
  kNotCycles,      // The header claims cycle counts, but the times are the samples' nanoseconds.
  kOtherClock,     // recorded without -k mono; times are ignored, as for all that follow
  kUnconvertible,  // cycle counts, and no TIME_CONV
  kFarOff,         // nominally the same clock, but nowhere near the recording
  kNoSampleTimes,
};
constexpr bool times_are_used(Clock clock) { return clock <= Clock::kNotCycles; }

// A file that describes one process's code, or that should have.
struct Source {
  SourceKind kind = SourceKind::kJitdump;
  model::ProcessId process = 0;
  std::string recorded_path;              // empty if no marker names it
  std::vector<model::MappingId> markers;  // the process's mappings of the dump
  std::vector<u64> opened_at;             // their times, without the repeats of later pieces
  bool named_by_user = false;
  std::vector<std::string> searched;  // folders

  std::shared_ptr<JitFile> file;  // null if missing or unusable
  std::optional<Error> problem;   // why a file that is there is unusable
  bool is_set_aside = false;      // The problem is that it seems to be another process's.

  Clock clock = Clock::kSame;
  u64 line_bias = 0;
  bool was_restarted = false;
};

// `source` has a parsed dump.
Clock relate_clock(const Recording& recording, const Source& source);

// A dump's time as the model counts it: 0 where times are ignored.
inline u64 convert_time(const Recording& recording, Clock clock, u64 dump_time) {
  const std::optional<perfdata::TimeConversion>& conversion = recording.scan().time_conversion;
  if (clock == Clock::kConverted && conversion) return conversion->to_time(dump_time);
  return times_are_used(clock) ? dump_time : 0;
}

}  // namespace jitinject::jit
