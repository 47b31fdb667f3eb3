#pragma once

#include "profile/profile.h"

namespace jitinject::profile {

// The owners and locations that some of a profile's stacks have, each in the profile's order.
struct Uses {
  Uses(const Profile& profile, std::span<const StackId> stacks);

  std::vector<OwnerId> owners;
  std::vector<LocationId> locations;
  bool has_empty_stack = false;
};

}  // namespace jitinject::profile
