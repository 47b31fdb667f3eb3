#include "exporters/named_stacks.h"

#include <fmt/format.h>

#include <map>
#include <numeric>
#include <ranges>
#include <set>

#include "base/parallel_sort.h"
#include "profile/threads.h"

namespace jitinject::exporters {

FrameNames::FrameNames(const profile::Profile& profile, const std::function<void(Name&)>& respell)
    : profile_(profile), of_function_(profile.functions.size()), of_owner_(profile.owners.size()) {
  std::map<Name, std::vector<u32*>> users;
  const auto add = [&](Name name, u32& number) {
    respell(name);
    users[std::move(name)].push_back(&number);
  };
  for (u32 id = 0; id < of_function_.size(); ++id)
    add({profile.functions[id].name, profile.functions[id].kind}, of_function_[id]);
  // A thread that idles must not be added to one that works.
  std::map<std::string_view, std::set<u32>> tids;
  for (u32 id = 0; profile.has_waits && id < of_owner_.size(); ++id)
    tids[profile.owners[id].thread].insert(profile.owners[id].tid);
  for (u32 id = 0; id < of_owner_.size(); ++id) {
    const profile::Owner& owner = profile.owners[id];
    const bool waits = owner.state != profile::State::kRunning;
    of_owner_[id].resize(1 + owner.labels.size() + waits);
    std::string thread = owner.thread.empty() ? "[no name]" : owner.thread;
    if (tids[owner.thread].size() > 1) thread += fmt::format("/{}", owner.tid);
    add({thread}, of_owner_[id].front());
    if (waits)
      add({fmt::format("[{}]", profile::kStateNames[static_cast<size_t>(owner.state)])},
          of_owner_[id].back());
    for (size_t label = 0; label < owner.labels.size(); ++label)
      add({profile.label_names[label] + '=' + owner.labels[label]}, of_owner_[id][1 + label]);
  }
  for (const auto& [name, numbers] : users) {
    for (u32* number : numbers) *number = names_.size();
    names_.push_back(name);
  }
}

void FrameNames::frames_of(u32 stack, std::vector<u32>& frames) const {
  const std::vector<u32>& owner = of_owner_[profile_.stacks.keys[stack].front()];
  frames.assign(owner.rbegin(), owner.rend() - 1);
  for (const u32 location : profile_.locations_of(stack)) {
    for (const profile::Line& line : profile_.locations[location].lines)
      frames.push_back(of_function_[line.function]);
  }
  frames.push_back(owner.front());
  std::ranges::reverse(frames);
}

profile::StackTable FrameNames::merged() const {
  profile::StackTable unsorted;
  std::vector<u32> frames;
  for (u32 stack = 0; stack < profile_.stacks.size(); ++stack) {
    if (profile_.stacks.totals[stack].weight == 0) continue;
    frames_of(stack, frames);
    unsorted.add(frames, profile_.stacks.totals[stack]);
  }
  std::vector<u32> order(unsorted.size());
  std::iota(order.begin(), order.end(), 0);
  parallel_sort(std::span(order), [&](u32 a, u32 b) {
    return std::ranges::lexicographical_compare(unsorted.keys[a], unsorted.keys[b]);
  });
  if (profile_.has_waits) {
    std::map<u32, size_t> ranks;  // by the thread's frame
    for (const profile::Thread& thread : profile::threads_of(profile_)) {
      for (const u32 stack : thread.stacks)
        ranks.try_emplace(of_owner_[profile_.stacks.keys[stack].front()].front(), ranks.size());
    }
    std::ranges::stable_sort(order, {},
                             [&](u32 stack) { return ranks.at(unsorted.keys[stack].front()); });
  }
  profile::StackTable sorted;
  for (const u32 stack : order) sorted.add(unsorted.keys[stack], unsorted.totals[stack]);
  return sorted;
}

}  // namespace jitinject::exporters
