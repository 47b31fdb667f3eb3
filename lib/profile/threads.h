// Sorts a profile's stacks by thread, and tells which threads are idle. In a profile of waiting,
// threads that only wait for work would outweigh all the rest.
#pragma once

#include "profile/charge.h"

namespace jitinject::profile {

struct Thread {
  u32 pid = 0;
  u32 tid = 0;
  std::string name;
  std::string_view purpose;  // such as "main" or "GC"; empty if it is not known
  u64 running_time = 0;      // 0 if unknown
  std::array<u64, kStateNames.size()> weights{};  // by State
  bool is_idle = false;
  std::vector<OwnerId> owners;
  std::vector<StackId> stacks;
};

// The busiest comes first. With waits, all idle threads come after the others.
std::vector<Thread> threads_of(const Profile& profile, const Charger& charger);

}  // namespace jitinject::profile
