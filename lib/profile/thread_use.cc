#include "profile/thread_use.h"

#include <atomic>
#include <map>

#include "runtimes/roles.h"

namespace jitinject::profile {
namespace {

enum Seen : u8 { kJitFrames = 1, kJitProgram = 2, kNativeProgram = 4, kUnseenWait = 8 };

u8 seen_in(const Function& function) {
  const bool is_jit = function.kind == CodeKind::kJit;
  u8 seen = is_jit && function.role <= Role::kModule ? kJitFrames : 0;
  if (function.is_of_program()) seen |= is_jit ? kJitProgram : kNativeProgram;
  return function.kind == CodeKind::kUnseen ? seen | kUnseenWait : seen;
}

// For each owner, what its stacks have. Beside kJitProgram, nothing else matters.
ById<OwnerId, u8> seen_in_stacks(const Profile& profile) {
  ById<LocationId, u8> seen_at;
  for (const Location& location : profile.locations) {
    u8& there = seen_at[seen_at.append(0)];
    for (u32 call = 0; call < profile.call_count(location); ++call)
      there |= seen_in(profile.functions[profile.call_at(location, call).function]);
  }
  ById<OwnerId, u8> seen(profile.owners.size());
  parallel_blocks(profile.stacks.size(), [&](size_t begin, size_t end) {
    for (u32 number = begin; number < end; ++number) {
      profile.stacks.prefetch_after(StackId{number});
      const StackKey key = profile.stacks.key(StackId{number});
      const std::atomic_ref all(seen[key.owner()]);
      const u8 known = all.load(std::memory_order_relaxed);
      if (known & kJitProgram) continue;
      u8 more = 0;
      for (const LocationId id : key.locations()) more |= seen_at[id];
      if (more & ~known) all.fetch_or(more, std::memory_order_relaxed);
    }
  });
  return seen;
}

}  // namespace

ById<OwnerId, ThreadUse> thread_uses_of(const Profile& profile) {
  const ById<OwnerId, u8> seen = seen_in_stacks(profile);
  ById<OwnerId, ThreadUse> uses(profile.owners.size());
  // A process that execs keeps its pid, and gets another name. A thread may be named only after it
  // has run for a while.
  using Process = std::pair<u32, std::string_view>;
  struct Thread {
    u8 seen = 0;
    std::optional<Role> service;
  };
  std::map<Process, u8> in_process;
  std::map<std::pair<Process, u32>, Thread> by_tid;
  for (const OwnerId id : profile.owners.ids()) {
    const Owner& owner = profile.owners[id];
    in_process[{owner.pid, owner.process}] |= seen[id];
    Thread& thread = by_tid[{{owner.pid, owner.process}, owner.tid}];
    thread.seen |= seen[id];
    // A new thread has its creator's name at first, so a collector's may start as the VM's.
    if (thread.service.value_or(Role::kRuntime) != Role::kRuntime) continue;
    if (const std::optional<Role> role = runtimes::role_of_thread(owner.thread, owner.runtime))
      thread.service = role;
  }
  for (const OwnerId id : profile.owners.ids()) {
    const Owner& owner = profile.owners[id];
    const Process process{owner.pid, owner.process};
    const auto [own, named_service] = by_tid.at({process, owner.tid});
    ThreadUse& use = uses[id];
    use.runtime = owner.runtime;
    use.is_in_jit_process = in_process.at(process) & kJitFrames;
    use.has_jit_frames = own & kJitFrames;
    use.runs_program = own & (kJitProgram | kUnseenWait);
    const bool only_launches = use.runtime && use.runtime->frames.launcher == owner.process;
    use.is_main = owner.tid == owner.pid && !only_launches;
    if (use.is_main || (!use.is_in_jit_process && !use.runtime)) continue;
    use.service = named_service;
    const bool is_all_runtime = use.is_in_jit_process && own == 0;
    if (!use.service && (is_all_runtime || owner.tid == owner.pid)) use.service = Role::kRuntime;
  }
  return uses;
}

}  // namespace jitinject::profile
