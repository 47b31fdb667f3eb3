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

// A thread's time, and what the part in which it ran was spent on.
struct Activity {
  decltype(Thread::weights) weights{};
  std::array<u64, kCauseNames.size()> causes{};

  Activity& operator+=(const Activity& other) {
    for (size_t state = 0; state < weights.size(); ++state) weights[state] += other.weights[state];
    for (size_t cause = 0; cause < causes.size(); ++cause) causes[cause] += other.causes[cause];
    return *this;
  }
};

// V8's workers all have one name, and take turns at collecting and compiling.
std::string_view purpose_of(const ThreadUse& use, const Activity& activity) {
  if (use.is_main) return "main";
  if (!use.service) return use.runs_program ? "program" : "";
  const auto is_much = [&](Cause cause) {
    return activity.causes[static_cast<size_t>(cause)] > activity.weights.front() / 5;
  };
  const bool collects = use.service == Role::kGc || is_much(Cause::kGc);
  const bool compiles = use.service == Role::kCompiler || is_much(Cause::kCompiler);
  if (collects) return compiles ? "GC, compiler" : "GC";
  return compiles ? "compiler" : "runtime";
}

void add_up(const Profile& profile, const Charger& charger, Thread& thread) {
  const OwnerId last = profile.stacks.key(thread.stacks.back()).owner();
  const ThreadUse& use = charger.thread_of(last);
  const auto activity = parallel_sum<Activity>(thread.stacks.size(), [&](size_t i, Activity& sum) {
    const StackId stack = thread.stacks[i];
    const State state = profile.owner_of(stack).state;
    const u64 weight = profile.stacks.totals(stack).weight;
    sum.weights[static_cast<size_t>(state)] += weight;
    if (use.service && state == State::kRunning)
      sum.causes[static_cast<size_t>(charger.charge(stack).cause)] += weight;
  });
  thread.name = profile.owners[last].thread;
  thread.purpose = purpose_of(use, activity);
  thread.weights = activity.weights;
  thread.running_time = thread.weights[static_cast<size_t>(State::kRunning)];
  for (const OwnerId owner : thread.owners)
    thread.running_time = std::max(thread.running_time, profile.owners[owner].running_time);
}

// A thread that runs the program's own code matters however little it runs: it may wait for a lock.
bool is_idle(const Thread& thread, const Charger& charger, u64 busiest) {
  bool is_service = false;
  bool matters = false;
  for (const OwnerId owner : thread.owners) {
    const ThreadUse& use = charger.thread_of(owner);
    matters |= use.is_main || (use.runs_program && !use.service);
    is_service |= use.service.has_value();
  }
  // A launcher, such as java's first thread, was an ordinary main thread until its exec.
  if (is_service && thread.tid == thread.pid) return true;
  return !matters && (is_service || thread.running_time < busiest / 10);
}

}  // namespace

std::vector<Thread> threads_of(const Profile& profile, const Charger& charger) {
  std::vector<Thread> threads = sort_into_threads(profile);
  std::erase_if(threads, [](const Thread& thread) { return thread.stacks.empty(); });
  parallel_for(threads.size(), [&](size_t thread) { add_up(profile, charger, threads[thread]); });

  u64 busiest = 0;
  for (const Thread& thread : threads) busiest = std::max(busiest, thread.running_time);
  for (Thread& thread : threads) thread.is_idle = is_idle(thread, charger, busiest);
  std::ranges::stable_sort(threads, std::greater{}, [&](const Thread& thread) {
    return std::pair(profile.measure.has_waits() && !thread.is_idle, thread.running_time);
  });
  return threads;
}

}  // namespace jitinject::profile
