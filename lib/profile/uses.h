#pragma once

#include "profile/profile.h"

namespace jitinject::profile {

// The owners and locations that some of a profile's stacks have, each in the profile's order.
struct Uses {
  // The innermost `skipped` locations of each stack do not count.
  Uses(const Profile& profile, Words stacks, size_t skipped = 0);

  BigArray<u32> owners;
  BigArray<u32> locations;
  bool has_empty_stack = false;
};

}  // namespace jitinject::profile
