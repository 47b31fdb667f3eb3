#pragma once

#include <compare>
#include <optional>

#include "profile/stack_table.h"

namespace jitinject::exporters {

// The frames, in a format's own numbers, that it writes for the owners and locations of stacks.
// Stacks are spelt out when they are needed, because a copy of them all would double the memory.
struct Spelling {
  struct Owner {
    std::optional<u32> root;  // All owners have one, or none has.
    std::vector<u32> marks;   // They follow the code.
    u32 lane = 0;             // Keeps stacks apart that read the same.
  };

  std::vector<Owner> owners;
  WordLists locations;           // outermost first
  std::optional<u32> no_frames;  // for a stack without locations

  // These take the keys of a StackTable. Frames go from the outermost in.
  void spell(Words key, std::vector<u32>& frames) const;
  // By their frames, and then their lanes.
  std::strong_ordering compare(Words a, Words b) const;
};

}  // namespace jitinject::exporters
