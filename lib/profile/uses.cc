#include "profile/uses.h"

#include "base/first_uses.h"

namespace jitinject::profile {

Uses::Uses(const Profile& profile, std::span<const StackId> stacks) {
  // All uses tie, which keeps the profile's order.
  constexpr u64 kWhen = 0;
  FirstUses of_owners(profile.owners.size());
  FirstUses of_locations(profile.locations.size());
  const u64 empty_stacks = parallel_sum<u64>(stacks.size(), [&](size_t index, u64& empty) {
    profile.stacks.prefetch_after(stacks[index]);
    const StackKey key = profile.stacks.key(stacks[index]);
    of_owners.note(number_of(key.owner()), kWhen);
    empty += key.locations().empty();
    for (const LocationId location : key.locations()) of_locations.note(number_of(location), kWhen);
  });
  for (const u32 number : of_owners.in_order()) owners.push_back(OwnerId{number});
  for (const u32 number : of_locations.in_order()) locations.push_back(LocationId{number});
  has_empty_stack = empty_stacks != 0;
}

}  // namespace jitinject::profile
