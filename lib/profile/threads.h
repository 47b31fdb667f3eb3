// In a profile of waiting, threads that only wait for work outweigh all the rest.
#pragma once

#include "profile/profile.h"

namespace jitinject::profile {

struct Thread {
  u32 pid = 0;
  u32 tid = 0;
  std::string name;
  u64 running_time = 0;                           // 0 if unknown
  std::array<u64, kStateNames.size()> weights{};  // by State
  bool has_jit_frames = false;
  bool is_idle = false;
  std::vector<u32> owners;
  std::vector<u32> stacks;
};

// The busiest first.
std::vector<Thread> threads_of(const Profile& profile);

}  // namespace jitinject::profile
