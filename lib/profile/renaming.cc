#include "profile/renaming.h"

#include <map>

#include "base/error.h"
#include "profile/function_table.h"

namespace jitinject::profile {
namespace {

// Stacks keep their numbers, which the timeline has, as long as the functions stay distinct.
void replace_functions(Profile& profile, std::vector<Function> functions) {
  profile.functions = {};
  for (Function& function : functions) profile.functions.add(std::move(function));
  invariant(profile.functions.size() == functions.size(), "renamed functions stay distinct");
}

std::vector<Function> functions_of(const Profile& profile) {
  std::vector<Function> functions(profile.functions.size());
  for (u32 id = 0; id < functions.size(); ++id) functions[id] = profile.functions[id];
  return functions;
}

void label_tiers(Profile& profile, const FunctionTable& table) {
  const Interner<Owner> owners = std::exchange(profile.owners, {});
  const StackTable stacks = std::exchange(profile.stacks, {});
  std::map<std::pair<u32, std::string_view>, u32> numbers;
  std::vector<u32> key;
  for (u32 stack = 0; stack < stacks.size(); ++stack) {
    key.assign(stacks.keys[stack].begin(), stacks.keys[stack].end());
    std::string_view tier;
    if (key.size() > 1) {
      const Location& leaf = profile.locations[key[1]];
      tier = table.at(leaf, leaf.lines.back()).tier;
    }
    const auto [entry, is_new] = numbers.try_emplace({key.front(), tier});
    if (is_new) {
      Owner owner = owners[key.front()];
      owner.tier = tier;
      entry->second = profile.owners.add(std::move(owner));
    }
    key.front() = entry->second;
    profile.stacks.add(key, stacks.totals[stack]);
  }
}

}  // namespace

void merge_tiers(Profile& profile) {
  const FunctionTable table(profile);
  label_tiers(profile, table);

  std::vector<const Identity*> identities(table.size());
  for (u32 id = 0; id < table.size(); ++id) identities[id] = &table[id];
  const std::vector<std::string> names = distinct_names(identities, true);
  std::vector<Function> functions = functions_of(profile);
  for (u32 id = 0; id < profile.locations.size(); ++id) {
    const Location& location = profile.locations[id];
    for (const Line& line : location.lines) {
      const Function& old = profile.functions[line.function];
      const std::string& name = names[table.at(location, line).function];
      if (old.kind != CodeKind::kJit || !old.has_name || name == old.name) continue;
      functions[line.function].name = name;
      if (!old.mangled_name.starts_with("_Z")) functions[line.function].mangled_name = old.name;
    }
  }
  replace_functions(profile, std::move(functions));
}

void mark_kinds(Profile& profile) {
  std::vector<Function> functions = functions_of(profile);
  for (Function& function : functions) {
    if (function.kind == CodeKind::kJit) function.name += "_[j]";
    if (function.kind == CodeKind::kKernel) function.name += "_[k]";
  }
  replace_functions(profile, std::move(functions));
}

}  // namespace jitinject::profile
