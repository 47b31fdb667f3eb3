#include "exporters/named_stacks.h"

#include <fmt/format.h>

#include <map>
#include <ranges>
#include <set>

namespace jitinject::exporters {

FrameNames::FrameNames(const profile::Profile& profile, const std::function<void(Name&)>& respell) {
  std::map<Name, std::vector<u32*>> users;
  const auto add = [&](Name name, u32& number) {
    respell(name);
    users[std::move(name)].push_back(&number);
  };
  std::vector<u32> of_function(profile.functions.size());
  for (u32 id = 0; id < of_function.size(); ++id)
    add({profile.functions[id].name, profile.functions[id].kind}, of_function[id]);
  // A thread that idles must not be added to one that works.
  std::map<std::string_view, std::set<u32>> tids;
  for (u32 id = 0; profile.has_waits && id < profile.owners.size(); ++id)
    tids[profile.owners[id].thread].insert(profile.owners[id].tid);
  spelling_.owners.resize(profile.owners.size());
  for (u32 id = 0; id < profile.owners.size(); ++id) {
    const profile::Owner& owner = profile.owners[id];
    std::string thread = owner.thread.empty() ? "[no name]" : owner.thread;
    if (tids[owner.thread].size() > 1) thread += fmt::format("/{}", owner.tid);
    add({thread}, spelling_.owners[id].root.emplace());
    const bool waits = owner.state != profile::State::kRunning;
    std::vector<u32>& marks = spelling_.owners[id].marks;
    marks.resize(owner.labels.size() + waits);
    for (size_t label = 0; label < owner.labels.size(); ++label)
      add({profile.label_names[label] + '=' + owner.labels[label]}, marks[label]);
    if (waits)
      add({fmt::format("[{}]", profile::kStateNames[static_cast<size_t>(owner.state)])},
          marks.back());
  }
  for (const auto& [name, numbers] : users) {
    for (u32* number : numbers) *number = names_.size();
    names_.push_back(name);
  }

  std::vector<u32> frames;
  for (u32 id = 0; id < profile.locations.size(); ++id) {
    frames.clear();
    for (const profile::Line& line : std::views::reverse(profile.locations[id].lines))
      frames.push_back(of_function[line.function]);
    spelling_.locations.push_back(frames);
  }
}

}  // namespace jitinject::exporters
