#include "exporters/named_stacks.h"

#include <map>
#include <numeric>
#include <ranges>

#include "base/parallel.h"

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
  for (u32 id = 0; id < of_owner_.size(); ++id) {
    const profile::Owner& owner = profile.owners[id];
    of_owner_[id].resize(1 + owner.labels.size());
    add({owner.thread.empty() ? "[no name]" : owner.thread}, of_owner_[id].front());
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
  profile::StackTable sorted;
  for (const u32 stack : order) sorted.add(unsorted.keys[stack], unsorted.totals[stack]);
  return sorted;
}

}  // namespace jitinject::exporters
