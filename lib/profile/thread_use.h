// Tells the program's threads from those that a runtime keeps for itself.
#pragma once

#include "profile/profile.h"

namespace jitinject::profile {

// What a thread is for, by its name and all its stacks.
struct ThreadUse {
  const runtimes::Runtime* runtime = nullptr;  // of its process, if that is known
  bool is_in_jit_process = false;
  bool is_main = false;
  bool has_jit_frames = false;  // of the program or its libraries
  bool runs_program = false;    // It has JIT frames of the program, or waited unseen.
  std::optional<Role> service;  // kGc, kCompiler or kRuntime, if the runtime keeps it for itself
};

// For each owner, that of its thread. The profile's functions have their roles.
ById<OwnerId, ThreadUse> thread_uses_of(const Profile& profile);

}  // namespace jitinject::profile
