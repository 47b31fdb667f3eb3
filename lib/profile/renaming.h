// Other names for the functions of a profile.
#pragma once

#include "profile/profile.h"

namespace jitinject::profile {

// Gives all compilations of a JIT function its own name, and each stack the tier of its innermost
// frame. The runtime's symbols become the mangled names.
void merge_tiers(Profile& profile);

// Ends names in _[j] for JIT code and _[k] for the kernel's, by which flamegraph.pl colours them.
void mark_kinds(Profile& profile);

}  // namespace jitinject::profile
