// What the user should know of the samples and names that a profile lacks.
#pragma once

#include "stacks/event_choice.h"
#include "stacks/merger.h"

namespace jitinject::stacks {

// `times` are those of all samples.
std::string why_nothing_is_left(const EventChoice& event, const Omissions& omissions, Range times);

std::vector<std::string> warnings_for(const Options& options, const EventChoice& event,
                                      const Omissions& omissions, const MissingSymbols& missing,
                                      u64 samples);

}  // namespace jitinject::stacks
