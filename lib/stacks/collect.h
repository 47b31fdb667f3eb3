// From recordings to a profile.
#pragma once

#include "stacks/event_choice.h"
#include "stacks/merger.h"

namespace jitinject::stacks {

struct Collected {
  profile::Profile profile;  // It may have no samples.
  EventChoice event;
  Range times;  // of all samples, selected or not
  Omissions omissions;
  MissingSymbols missing;
};

// Hears how much of each recording's selected samples was named.
using OnWalked = std::function<void(const session::Session&, const session::Coverage&)>;

Collected collect(const Options& options, const OnWalked& on_walked, Passes& passes);

}  // namespace jitinject::stacks
