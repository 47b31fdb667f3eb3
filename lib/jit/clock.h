#pragma once

#include "jit/sources.h"
#include "recording/recording.h"

namespace jitinject::jit {

// `source` has a parsed dump.
Clock relate_clock(const Recording& recording, const Source& source);

// A dump's time as the model counts it: 0 where times are ignored.
inline u64 convert_time(const Recording& recording, Clock clock, u64 dump_time) {
  const std::optional<perfdata::TimeConversion>& conversion = recording.scan().time_conversion;
  if (clock == Clock::kConverted && conversion) return conversion->to_time(dump_time);
  return times_are_used(clock) ? dump_time : 0;
}

}  // namespace jitinject::jit
