// The one way in which stacks change: each gets a new owner and new locations, some are left out,
// and those that become equal are added up.
#pragma once

#include "profile/stack_tally.h"

namespace jitinject::profile {

struct Remapping {
  static constexpr u32 kDropped = UINT32_MAX;

  ById<OwnerId, u32> owners;        // kDropped leaves out the owner's stacks.
  ById<LocationId, u32> locations;  // kDropped leaves out the frame.
  // Unless this is empty, a stack is kept only if it has one of these locations.
  ById<LocationId, u8> required;
  // Unless this is empty, a stack is left out if it has one of these locations.
  ById<LocationId, u8> forbidden;
  u32 dropped_leaves = 0;
  // Unless this is empty, an owner's stacks get this outermost location too, or none for kDropped.
  ById<OwnerId, u32> roots;

  bool has_required(StackKey key) const {
    return required.empty() ||
           std::ranges::any_of(key.locations(), [&](LocationId id) { return required[id]; });
  }
  bool has_forbidden(StackKey key) const {
    return !forbidden.empty() &&
           std::ranges::any_of(key.locations(), [&](LocationId id) { return forbidden[id]; });
  }
  // The old numbers of the locations that follow the dropped leaves.
  Words above_leaves(StackKey key) const {
    return key.words.subspan(std::min(1 + size_t{dropped_leaves}, key.words.size()));
  }
};

// Empties `from` into `to`, where its positions count from `first_position`. Returns the id in `to`
// for each id in `from`, or kDropped, by which a timeline is renumbered.
std::vector<u32> remap(StackTally& from, const Remapping& remapping, StackTally& to,
                       u64 first_position);
// The same for a table, which stays as it is. A stack's position is its number. Unless `owners` is
// empty, it has the new owner of each stack.
void remap(const StackTable& from, const Remapping& remapping, StackTally& to, u64 first_position,
           Words owners = {});

}  // namespace jitinject::profile
