#include "exporters/page_data.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>

#include "profile/uses.h"

namespace jitinject::exporters {
namespace {

Role role_of(const profile::Function& function) {
  switch (function.kind) {
    case profile::CodeKind::kJit:
      return Role::kJit;
    case profile::CodeKind::kNative:
      return Role::kNative;
    case profile::CodeKind::kKernel:
      return Role::kKernel;
    case profile::CodeKind::kOther:
      break;
  }
  return function.name == "[cut]" ? Role::kGroup : Role::kUnknown;
}

// For each location, whether a process ran it whose runtime tells no tiers.
std::vector<bool> runs_without_tiers(const profile::Profile& profile,
                                     const profile::FunctionTable& table) {
  std::vector<bool> has_tier;
  for (u32 id = 0; id < profile.locations.size(); ++id) {
    const profile::Location& location = profile.locations[id];
    has_tier.push_back(!table.at(location, location.lines.back()).tier.empty());
  }
  const BigArray<u32> with_tiers = profile.stacks.select([&](u32 stack) {
    return std::ranges::any_of(profile.locations_of(stack), [&](u32 id) { return has_tier[id]; });
  });
  std::set<u32> pids_with_tiers;
  for (const u32 owner : profile::Uses(profile, with_tiers).owners)
    pids_with_tiers.insert(profile.owners[owner].pid);
  const BigArray<u32> without_tiers = profile.stacks.select(
      [&](u32 stack) { return !pids_with_tiers.contains(profile.owner_of(stack).pid); });
  std::vector<bool> result(profile.locations.size());
  for (const u32 id : profile::Uses(profile, without_tiers).locations) result[id] = true;
  return result;
}

}  // namespace

// A runtime that tells tiers tells them for all that it compiles from the user's source. Its other
// code is its own.
std::vector<Role> roles_of(const profile::Profile& profile, const profile::FunctionTable& table) {
  const std::vector<bool> lacks_tiers = runs_without_tiers(profile, table);
  std::vector<Role> roles(table.size(), Role::kStub);
  for (u32 id = 0; id < profile.locations.size(); ++id) {
    const profile::Location& location = profile.locations[id];
    for (const profile::Line& line : location.lines) {
      const profile::Function& function = profile.functions[line.function];
      const auto& [number, tier] = table.at(location, line);
      const bool is_stub = function.kind == profile::CodeKind::kJit && function.has_name &&
                           tier.empty() && table[number].file.empty() && !lacks_tiers[id];
      if (!is_stub) roles[number] = role_of(function);
    }
  }
  return roles;
}

u32 PageFrames::site(Symbol symbol, const std::string& file, u32 line) {
  if (symbol.text == functions[symbol.function].identity.name) symbol.text.clear();
  const bool has_line = line != 0 && !file.empty();
  return sites.add(
      {symbols.add(std::move(symbol)), files.add(has_line ? file : ""), has_line ? line : 0});
}

u32 PageFrames::mark(const std::string& name, Role role) {
  const auto [entry, is_new] = marks.try_emplace({name, role});
  if (is_new) {
    functions.push_back({{.name = name}, role});
    entry->second = site({static_cast<u32>(functions.size() - 1)});
  }
  return entry->second;
}

std::optional<u32> PageFrames::mark(profile::State state) {
  constexpr std::array kRoles{Role::kBlocked, Role::kPreempted, Role::kOffCpu};
  if (state == profile::State::kRunning) return std::nullopt;
  const auto index = static_cast<size_t>(state);
  return mark(fmt::format("[{}]", profile::kStateNames[index]), kRoles[index - 1]);
}

}  // namespace jitinject::exporters
