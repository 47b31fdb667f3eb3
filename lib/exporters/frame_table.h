#pragma once

#include <compare>
#include <optional>

#include "profile/stack_table.h"

namespace jitinject::exporters {

// Folded stacks, Sysprof and the page show a stack as a list of frames, each with numbers of its
// own. This table has the frames for each owner and location. A stack is expanded only when it is
// needed, because a copy of them all would double the memory.
struct FrameTable {
  struct Owner {
    std::optional<u32> root;  // such as the thread's name; all owners have one, or none has
    std::vector<u32> marks;   // such as [blocked]; they follow the code
    u32 lane = 0;  // Stacks of different lanes stay apart, though their frames are equal.
  };

  ById<profile::OwnerId, Owner> owners;
  WordLists locations;           // by the location's number, outermost first
  std::optional<u32> no_frames;  // for a stack without locations

  // Replaces `frames` with those of the stack, outermost first.
  void expand(profile::StackKey key, std::vector<u32>& frames) const;
  // Orders stacks by their frames, and then by their lanes.
  std::strong_ordering compare(profile::StackKey a, profile::StackKey b) const;
};

}  // namespace jitinject::exporters
