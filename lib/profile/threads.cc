#include "profile/threads.h"

#include <algorithm>
#include <map>

#include "base/parallel_sort.h"

namespace jitinject::profile {
namespace {

// With only their ids, owners and stacks, and in the order of their ids.
std::vector<Thread> sort_into_threads(const Profile& profile) {
  std::map<std::pair<u32, u32>, std::vector<u32>> owners_by_id;
  for (u32 id = 0; id < profile.owners.size(); ++id)
    owners_by_id[{profile.owners[id].pid, profile.owners[id].tid}].push_back(id);
  std::vector<Thread> threads;
  std::vector<u32> thread_of_owner(profile.owners.size());
  for (auto& [id, owners] : owners_by_id) {
    for (const u32 owner : owners) thread_of_owner[owner] = threads.size();
    threads.emplace_back(Thread{id.first, id.second}).owners = std::move(owners);
  }

  BigArray<u32> stacks(profile.stacks.size());
  BigArray<u32> thread_of(stacks.size());
  parallel_blocks(stacks.size(), [&](size_t begin, size_t end) {
    for (u32 stack = begin; stack < end; ++stack) {
      stacks[stack] = stack;
      thread_of[stack] = thread_of_owner[profile.stacks.owner_of(stack)];
    }
  });
  parallel_sort(std::span(stacks), [&](u32 a, u32 b) { return thread_of[a] < thread_of[b]; });
  parallel_for(threads.size(), [&](size_t thread) {
    const auto its =
        std::ranges::equal_range(stacks, thread, {}, [&](u32 stack) { return thread_of[stack]; });
    threads[thread].stacks.assign(its.begin(), its.end());
  });
  return threads;
}

struct Activity {
  decltype(Thread::weights) weights{};
  bool has_jit_frames = false;

  Activity& operator+=(const Activity& other) {
    for (size_t state = 0; state < weights.size(); ++state) weights[state] += other.weights[state];
    has_jit_frames |= other.has_jit_frames;
    return *this;
  }
};

std::vector<u8> jit_locations(const Profile& profile) {
  std::vector<u8> is_jit(profile.locations.size());
  for (u32 id = 0; id < is_jit.size(); ++id)
    is_jit[id] =
        profile.functions[profile.locations[id].lines.back().function].kind == CodeKind::kJit;
  return is_jit;
}

void add_up(const Profile& profile, Bytes is_jit, Thread& thread) {
  const auto activity = parallel_sum<Activity>(thread.stacks.size(), [&](size_t i, Activity& sum) {
    const u32 stack = thread.stacks[i];
    sum.weights[static_cast<size_t>(profile.owner_of(stack).state)] +=
        profile.stacks.totals[stack].weight;
    sum.has_jit_frames =
        sum.has_jit_frames ||
        std::ranges::any_of(profile.locations_of(stack), [&](u32 id) { return is_jit[id]; });
  });
  thread.name = profile.owner_of(thread.stacks.back()).thread;
  thread.weights = activity.weights;
  thread.has_jit_frames = activity.has_jit_frames;
  thread.running_time = thread.weights[static_cast<size_t>(State::kRunning)];
  for (const u32 owner : thread.owners)
    thread.running_time = std::max(thread.running_time, profile.owners[owner].running_time);
}

}  // namespace

std::vector<Thread> threads_of(const Profile& profile) {
  std::vector<Thread> threads = sort_into_threads(profile);
  std::erase_if(threads, [](const Thread& thread) { return thread.stacks.empty(); });
  const std::vector<u8> is_jit = jit_locations(profile);
  parallel_for(threads.size(), [&](size_t thread) { add_up(profile, is_jit, threads[thread]); });

  u64 busiest = 0;
  for (const Thread& thread : threads) busiest = std::max(busiest, thread.running_time);
  // One that runs the program's own code matters however little it runs: it may wait for a lock.
  for (Thread& thread : threads)
    thread.is_idle = !thread.has_jit_frames && thread.running_time < busiest / 10;
  std::ranges::stable_sort(threads, std::greater{}, [](const Thread& thread) {
    return std::tuple(!thread.is_idle, thread.running_time, thread.has_jit_frames);
  });
  return threads;
}

}  // namespace jitinject::profile
