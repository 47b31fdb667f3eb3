// Sorts a profile's stacks by thread, and tells which threads are idle. In a profile of waiting,
// threads that only wait for work would outweigh all the rest.
#pragma once

#include "profile/profile.h"

namespace jitinject::profile {

struct Thread {
  u32 pid = 0;
  u32 tid = 0;
  std::string name;
  u64 running_time = 0;                           // 0 if unknown
  std::array<u64, kStateNames.size()> weights{};  // by State
  bool runs_program = false;                      // One of its stacks has a frame of the program.
  bool is_idle = false;
  std::vector<OwnerId> owners;
  std::vector<StackId> stacks;
};

// The busiest comes first.
std::vector<Thread> threads_of(const Profile& profile);

}  // namespace jitinject::profile
