// Gives each function its role, which is the one answer to whose code it is.
#pragma once

#include "profile/profile.h"

namespace jitinject::profile {

// By the runtimes' rules, and then by `profile.charging`.
void assign_roles(Profile& profile);

}  // namespace jitinject::profile
