#include "profile/uses.h"

#include <atomic>

#include "base/parallel.h"

namespace jitinject::profile {
namespace {

using Flag = std::atomic<bool>;

// It is nearly always set, and then the line that all cores share is only read.
void set(Flag& flag) {
  if (!flag.load(std::memory_order_relaxed)) flag.store(true, std::memory_order_relaxed);
}

BigArray<u32> those_set(const std::vector<Flag>& flags) {
  return parallel_select(
      flags.size(), [&](u32 id) { return flags[id].load(); }, [](u32 id) { return id; });
}

}  // namespace

Uses::Uses(const Profile& profile, Words stacks, size_t skipped) {
  std::vector<Flag> has_owner(profile.owners.size());
  std::vector<Flag> has_location(profile.locations.size());
  Flag has_empty = false;
  parallel_blocks(stacks.size(), [&](size_t begin, size_t end) {
    for (const u32 stack : stacks.subspan(begin, end - begin)) {
      profile.stacks.prefetch_after(stack);
      set(has_owner[profile.stacks.owner_of(stack)]);
      const Words all = profile.locations_of(stack);
      if (all.size() <= skipped) set(has_empty);
      for (const u32 location : all.subspan(std::min(skipped, all.size())))
        set(has_location[location]);
    }
  });
  owners = those_set(has_owner);
  locations = those_set(has_location);
  has_empty_stack = has_empty;
}

}  // namespace jitinject::profile
