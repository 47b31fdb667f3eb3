#pragma once

#include "recording/recording.h"
#include "recording/sources.h"

namespace jitinject::recording {

// `source` has a parsed dump.
Clock relate_clock(const Recording& recording, const Source& source);

// A dump's time as the model counts it: 0 where times are ignored.
u64 convert_time(const Recording& recording, Clock clock, u64 dump_time);

}  // namespace jitinject::recording
