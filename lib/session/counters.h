// With `:S`, a sample has the running totals of its group's counters. Its period for each is what
// that counter has grown by since the reading before it in time, which may be anywhere in the
// file: --overwrite writes the newest sample first.
#pragma once

#include "recording/recording.h"

namespace jitinject::session {

class Counters {
 public:
  struct Reading {
    u64 id;
    u32 tid;  // 0 unless each thread has a counter of its own
    u32 event;
    u64 time;
    u64 value;
    u64 position;
  };

  // Takes a pass over the recording, if samples read the counters of these events.
  Counters(const recording::Recording& recording, std::span<const size_t> events, Passes& passes);

  // Of the sample at this position, with the growth for its value. Null if there was none, and then
  // perf shows no sample either.
  const Reading* growth_at(u64 position) const {
    const auto found = std::ranges::lower_bound(readings_, position, {}, &Reading::position);
    return found != readings_.end() && found->position == position ? &*found : nullptr;
  }

 private:
  void take_differences();

  std::vector<Reading> readings_;
};

}  // namespace jitinject::session
