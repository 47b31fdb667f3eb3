#include "profile/threads.h"

#include <algorithm>
#include <map>

#include "base/parallel_sort.h"

namespace jitinject::profile {
namespace {

// The threads have only their ids, owners and stacks, and are in the order of their ids.
std::vector<Thread> sort_into_threads(const Profile& profile) {
  std::map<std::pair<u32, u32>, std::vector<OwnerId>> owners_by_id;
  for (const OwnerId id : profile.owners.ids())
    owners_by_id[{profile.owners[id].pid, profile.owners[id].tid}].push_back(id);
  std::vector<Thread> threads;
  ById<OwnerId, u32> thread_of_owner(profile.owners.size());
  for (auto& [id, owners] : owners_by_id) {
    for (const OwnerId owner : owners) thread_of_owner[owner] = threads.size();
    threads.emplace_back(Thread{id.first, id.second}).owners = std::move(owners);
  }

  BigArray<StackId> stacks(profile.stacks.size());
  BigArray<u32> thread_numbers(stacks.size());
  parallel_blocks(stacks.size(), [&](size_t begin, size_t end) {
    for (u32 number = begin; number < end; ++number) {
      stacks[number] = StackId{number};
      thread_numbers[number] = thread_of_owner[profile.stacks.key(StackId{number}).owner()];
    }
  });
  const auto thread_of = [&](StackId stack) { return thread_numbers[number_of(stack)]; };
  parallel_sort(std::span(stacks),
                [&](StackId a, StackId b) { return thread_of(a) < thread_of(b); });
  parallel_for(threads.size(), [&](size_t thread) {
    const auto its = std::ranges::equal_range(stacks, thread, {}, thread_of);
    threads[thread].stacks.assign(its.begin(), its.end());
  });
  return threads;
}

struct Activity {
  decltype(Thread::weights) weights{};
  bool runs_program = false;

  Activity& operator+=(const Activity& other) {
    for (size_t state = 0; state < weights.size(); ++state) weights[state] += other.weights[state];
    runs_program |= other.runs_program;
    return *this;
  }
};

void add_up(const Profile& profile, const ById<LocationId, u8>& is_of_program, Thread& thread) {
  const auto activity = parallel_sum<Activity>(thread.stacks.size(), [&](size_t i, Activity& sum) {
    const StackId stack = thread.stacks[i];
    sum.weights[static_cast<size_t>(profile.owner_of(stack).state)] +=
        profile.stacks.totals(stack).weight;
    sum.runs_program =
        sum.runs_program || std::ranges::any_of(profile.locations_of(stack),
                                                [&](LocationId id) { return is_of_program[id]; });
  });
  thread.name = profile.owner_of(thread.stacks.back()).thread;
  thread.weights = activity.weights;
  thread.runs_program = activity.runs_program;
  thread.running_time = thread.weights[static_cast<size_t>(State::kRunning)];
  for (const OwnerId owner : thread.owners)
    thread.running_time = std::max(thread.running_time, profile.owners[owner].running_time);
}

}  // namespace

std::vector<Thread> threads_of(const Profile& profile) {
  std::vector<Thread> threads = sort_into_threads(profile);
  std::erase_if(threads, [](const Thread& thread) { return thread.stacks.empty(); });
  ById<LocationId, u8> is_of_program;
  for (const LocationId id : profile.locations.ids())
    is_of_program.append(profile.function_at(id).is_of_program());
  parallel_for(threads.size(),
               [&](size_t thread) { add_up(profile, is_of_program, threads[thread]); });

  u64 busiest = 0;
  for (const Thread& thread : threads) busiest = std::max(busiest, thread.running_time);
  // A thread that runs the program's own code matters however little it runs: it may wait for a
  // lock.
  for (Thread& thread : threads)
    thread.is_idle = !thread.runs_program && thread.running_time < busiest / 10;
  std::ranges::stable_sort(threads, std::greater{}, [](const Thread& thread) {
    return std::tuple(!thread.is_idle, thread.running_time, thread.runs_program);
  });
  return threads;
}

}  // namespace jitinject::profile
