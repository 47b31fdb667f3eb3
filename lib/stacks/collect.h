// From recordings to a profile.
#pragma once

#include "session/sample_walker.h"
#include "stacks/event_choice.h"
#include "stacks/name_gaps.h"
#include "stacks/options.h"
#include "stacks/time_spent.h"

namespace jitinject::stacks {

struct Collected {
  profile::Profile profile;  // It may have no samples.
  EventChoice event;
  Range times;  // of all samples, selected or not
  Omissions omissions;
  WaitLosses wait_losses;
};

// How much of a recording's selected samples has names and callers.
struct Examined {
  session::Coverage coverage;
  NameGaps gaps;
};

using OnExamined = std::function<void(const session::Session&, const Examined&)>;
Collected collect(const Options& options, const OnExamined& on_examined, Passes& passes);

// For a recording that is open already, in place of the inputs.
Collected collect_from(session::Session& session, const Options& options,
                       const OnExamined& on_examined, Passes& passes);

// Names the samples of all events, and keeps no profile.
Examined examine(session::Session& session, const std::string& kallsyms, Passes& passes);

}  // namespace jitinject::stacks
