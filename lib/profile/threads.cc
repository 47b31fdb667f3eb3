#include "profile/threads.h"

#include <algorithm>
#include <map>

namespace jitinject::profile {

std::vector<Thread> threads_of(const Profile& profile) {
  const auto is_jit = [&](u32 location) {
    return profile.functions[profile.locations[location].lines.back().function].kind ==
           CodeKind::kJit;
  };
  std::map<std::pair<u32, u32>, Thread> by_id;
  for (u32 stack = 0; stack < profile.stacks.size(); ++stack) {
    const Owner& owner = profile.owner_of(stack);
    Thread& thread =
        by_id.try_emplace({owner.pid, owner.tid}, Thread{owner.pid, owner.tid}).first->second;
    if (thread.name != owner.thread) thread.name = owner.thread;
    thread.weights[static_cast<size_t>(owner.state)] += profile.stacks.totals[stack].weight;
    thread.running_time = std::max({thread.running_time, owner.running_time,
                                    thread.weights[static_cast<size_t>(State::kRunning)]});
    thread.has_jit_frames =
        thread.has_jit_frames || std::ranges::any_of(profile.locations_of(stack), is_jit);
    thread.stacks.push_back(stack);
  }

  std::vector<Thread> threads;
  u64 busiest = 0;
  for (auto& [id, thread] : by_id) {
    busiest = std::max(busiest, thread.running_time);
    threads.push_back(std::move(thread));
  }
  // One that runs the program's own code matters however little it runs: it may wait for a lock.
  for (Thread& thread : threads)
    thread.is_idle = !thread.has_jit_frames && thread.running_time < busiest / 10;
  std::ranges::stable_sort(threads, std::greater{}, [](const Thread& thread) {
    return std::tuple(!thread.is_idle, thread.running_time, thread.has_jit_frames);
  });
  return threads;
}

}  // namespace jitinject::profile
