// Under which callers a profile's functions have their cost. That shows where work has moved.
#pragma once

#include "profile/profile.h"

namespace jitinject::analysis {

struct Call {
  profile::FunctionId callee;
  profile::FunctionId caller;  // one of the nearest few, since inlining can skip some
  bool is_direct = false;
  profile::Totals cost;  // of the callee, under that caller
};

// Without those that are too small to matter.
std::vector<Call> calls_in(const profile::Profile& profile);

}  // namespace jitinject::analysis
