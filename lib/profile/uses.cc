#include "profile/uses.h"

#include "base/first_uses.h"

namespace jitinject::profile {

Uses::Uses(const Profile& profile, Words stacks, size_t skipped) {
  // All uses tie, which keeps the profile's order.
  constexpr u64 kWhen = 0;
  FirstUses of_owners(profile.owners.size());
  FirstUses of_locations(profile.locations.size());
  const u64 empty_stacks = parallel_sum<u64>(stacks.size(), [&](size_t index, u64& empty) {
    const u32 stack = stacks[index];
    profile.stacks.prefetch_after(stack);
    of_owners.note(profile.stacks.owner_of(stack), kWhen);
    const Words all = profile.locations_of(stack);
    empty += all.size() <= skipped;
    for (const u32 location : all.subspan(std::min(skipped, all.size())))
      of_locations.note(location, kWhen);
  });
  owners = of_owners.in_order();
  locations = of_locations.in_order();
  has_empty_stack = empty_stacks != 0;
}

}  // namespace jitinject::profile
