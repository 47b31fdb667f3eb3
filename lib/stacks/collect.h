// From recordings to a profile.
#pragma once

#include "profile/profile.h"
#include "report/report.h"
#include "stacks/options.h"

namespace jitinject::stacks {

struct Collected {
  profile::Profile profile;
  std::vector<report::Report> reports;  // of the selected samples of each input
  std::vector<std::string> warnings;
};

// Throws if no sample is selected.
Collected collect(const Options& options, Passes& passes);

}  // namespace jitinject::stacks
