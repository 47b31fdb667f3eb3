// A profile is of one event, because the counts of different ones do not add up. A hybrid CPU has a
// PMU for each kind of core, and perf opens an event on each. Those are one event here.
#pragma once

#include "recording/recording.h"

namespace jitinject::collect {

struct EventChoice {
  std::string name;
  std::vector<std::vector<size_t>> indexes;  // for each recording, among its events
  std::vector<std::string> others;           // that have samples
};

// `wanted` is a name as perf shows it, a part that tells it from the others, or empty.
// Throws unless each recording has that event.
EventChoice choose_event(const recording::Recordings& recordings, const std::string& wanted);

}  // namespace jitinject::collect
