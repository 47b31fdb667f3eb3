// The selections and weights of the command line, for a profile that was exported earlier.
#pragma once

#include "profile/stack_tally.h"
#include "stacks/collect.h"

namespace jitinject::analysis {

// An empty one is unknown.
bool could_be_same_formula(std::string_view a, std::string_view b);

// It keeps the weights that it has, and `--weight period` can add those. Throws for any others.
void weigh_as_asked(profile::Profile& stored, const std::string& name,
                    const stacks::Options& options);

// The stacks go to `stacks`, and all else to `to`. Throws for a selection that only a recording
// allows.
void add_selected(const profile::Profile& stored, const std::string& name,
                  const stacks::Options& options, stacks::Collected& to,
                  profile::StackTally& stacks);

}  // namespace jitinject::analysis
