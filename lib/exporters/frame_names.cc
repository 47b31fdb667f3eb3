#include "exporters/frame_names.h"

#include <fmt/format.h>

#include <map>
#include <ranges>
#include <set>

namespace jitinject::exporters {

FrameNames::FrameNames(const profile::Profile& profile, const profile::CodeNames& names,
                       const std::function<void(std::string&, CodeKind)>& adapt)
    : table_{ById<profile::OwnerId, FrameTable::Owner>(profile.owners.size())} {
  // For each name, where its number goes once all names are known.
  std::map<std::string, std::vector<u32*>> users;
  const auto add = [&](std::string name, u32& number, CodeKind kind = CodeKind::kMarker) {
    adapt(name, kind);
    users[std::move(name)].push_back(&number);
  };
  ById<profile::CodeId, u32> of_code(profile.codes.size());
  for (const profile::CodeId id : of_code.ids())
    add(names[id], of_code[id], profile.codes[id].kind);
  ById<profile::FunctionId, std::optional<u32>> of_inlined(profile.functions.size());
  for (const profile::Location& location : profile.locations) {
    for (const profile::Frame& frame : location.inlined) {
      const Function& function = profile.functions[frame.function];
      if (std::optional<u32>& number = of_inlined[frame.function]; !number)
        add(function.name, number.emplace(), function.kind);
    }
  }

  // With waits, threads of one name get NAME/TID, so that an idle one is not added to a busy one.
  std::map<std::string_view, std::set<u32>> tids;
  for (const profile::Owner& owner : profile.owners) {
    if (profile.measure.has_waits()) tids[owner.thread].insert(owner.tid);
  }
  for (const profile::OwnerId id : profile.owners.ids()) {
    const profile::Owner& owner = profile.owners[id];
    std::string thread = owner.thread.empty() ? "[no name]" : owner.thread;
    if (tids[owner.thread].size() > 1) thread += fmt::format("/{}", owner.tid);
    add(thread, table_.owners[id].root.emplace());
    const bool waits = owner.state != profile::State::kRunning;
    std::vector<u32>& marks = table_.owners[id].marks;
    marks.resize(owner.labels.size() + waits);
    for (size_t i = 0; i < owner.labels.size(); ++i)
      add(owner.labels[i].first + '=' + owner.labels[i].second, marks[i]);
    if (waits) add(fmt::format("[{}]", name_of(owner.state)), marks.back());
  }
  for (const auto& [name, numbers] : users) {
    for (u32* number : numbers) *number = names_.size();
    names_.push_back(name);
  }

  std::vector<u32> frames;
  for (const profile::Location& location : profile.locations) {
    frames = {of_code[location.code]};
    for (const profile::Frame& frame : std::views::reverse(location.inlined))
      frames.push_back(of_inlined[frame.function].value_or(0));
    table_.locations.push_back(frames);
  }
}

}  // namespace jitinject::exporters
