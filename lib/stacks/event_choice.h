// A profile is of one event, because the counts of different ones do not add up.
#pragma once

#include "recording/recording.h"

namespace jitinject::stacks {

struct EventChoice {
  std::string name;
  std::vector<size_t> indexes;      // among each recording's events
  std::vector<std::string> others;  // that have samples
};

// `wanted` is a name as perf shows it, a part that tells it from the others, or empty.
// Throws unless each recording has that event.
EventChoice choose_event(std::span<const std::shared_ptr<const recording::Recording>> recordings,
                         const std::string& wanted);

}  // namespace jitinject::stacks
