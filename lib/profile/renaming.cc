#include "profile/renaming.h"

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
  Interner<std::string_view> tiers;
  const u32 no_tier = tiers.add("");
  std::vector<u32> tier_at(profile.locations.size());
  for (u32 id = 0; id < tier_at.size(); ++id) {
    const Location& location = profile.locations[id];
    tier_at[id] = tiers.add(table.at(location, location.lines.back()).tier);
  }
  const Interner<Owner> owners = std::exchange(profile.owners, {});
  profile.stacks.replace_owners(
      [&](u32 stack) {
        const Words locations = profile.locations_of(stack);
        const u32 tier = locations.empty() ? no_tier : tier_at[locations.front()];
        return (u64{profile.stacks.owner_of(stack)} * tiers.size()) + tier;
      },
      [&](u64 group) {
        Owner owner = owners[group / tiers.size()];
        owner.tier = tiers[group % tiers.size()];
        return profile.owners.add(std::move(owner));
      });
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
