#include "profile/function_table.h"

#include <fmt/format.h>

#include <set>

namespace jitinject::profile {
namespace {

// Offsets mean nothing in another build, and one row for each would bury their sum.
Identity unnamed_code(const Function& function, const Module& module) {
  std::string file = function.name.substr(0, function.name.rfind("+0x"));
  if (const size_t version = file.find(".so."); version != std::string::npos)
    file.resize(version + 3);
  return {function.kind,
          file.starts_with('[') ? file : '[' + file + ']',
          {},
          module.path.starts_with('/') ? module.path : ""};
}

// C++ overloads differ in their mangled names. Rust's have a hash of the build.
void add_overload(const std::string& mangled, Identity& identity) {
  const std::string_view whole = std::string_view(mangled).substr(0, mangled.find('.'));
  const bool is_rust = mangled.ends_with('E') && mangled.rfind("17h") == mangled.size() - 20;
  if (mangled.starts_with("_Z") && !is_rust) identity.signature = whole;
}

Symbol symbol_of(const Function& function, const Module& module) {
  if (!function.has_name) return {unnamed_code(function, module), {}, Symbol::kUseless};
  Symbol symbol =
      function.kind == CodeKind::kJit
          ? parse_jit_symbol(function)
          : Symbol{{function.kind, function.name, {}, module.path, 0, 0, function.origin},
                   {},
                   Symbol::kUseless};
  add_overload(function.mangled_name, symbol.identity);
  if (!symbol.identity.file.empty() || symbol.identity.line != 0)
    symbol.line_file = Symbol::kUseless;
  return symbol;
}

}  // namespace

FunctionTable::FunctionTable(const Profile& profile) {
  std::map<std::pair<u32, u32>, Symbol> symbols;
  for (u32 id = 0; id < profile.locations.size(); ++id) {
    const Location& location = profile.locations[id];
    for (const Line& line : location.lines) {
      const auto [entry, is_new] = symbols.try_emplace({line.function, location.module});
      if (is_new)
        entry->second =
            symbol_of(profile.functions[line.function], profile.modules[location.module]);
    }
  }

  // Only some compilations of a function may have lines, and those speak for the others.
  Interner<Identity> namesakes;
  std::map<u32, std::set<std::string_view>> files;
  for (const auto& [key, symbol] : symbols) {
    const std::string& file = profile.functions[key.first].origin;
    if (symbol.line_file != Symbol::kUseless && !file.empty())
      files[namesakes.add(symbol.identity)].insert(file);
  }
  for (auto& [key, symbol] : symbols) {
    if (symbol.line_file != Symbol::kUseless) {
      const std::set<std::string_view>& known = files[namesakes.add(symbol.identity)];
      if (known.size() == 1) {
        symbol.identity.file = *known.begin();
      } else if (symbol.line_file == Symbol::kTellsApart) {
        symbol.identity.file = profile.functions[key.first].origin;
      }
    }
    entries_[key] = {identities_.add(std::move(symbol.identity)), std::move(symbol.tier)};
  }
}

std::string place_of(const Identity& identity) {
  return identity.line ? fmt::format("{}:{}", identity.file, identity.line) : identity.file;
}

std::vector<std::string> distinct_names(std::span<const Identity* const> functions,
                                        bool with_places) {
  std::vector<std::string> names;
  for (const Identity* function : functions) names.push_back(function->name);

  // Adds a detail to the names that are still alike, if they differ in it.
  const auto add = [&](const auto& detail_of) {
    std::map<std::pair<std::string, std::string>, std::vector<size_t>> alike;
    for (size_t i = 0; i < names.size(); ++i)
      alike[{names[i], with_places ? "" : place_of(*functions[i])}].push_back(i);
    for (const auto& [text, members] : alike) {
      const std::string first = detail_of(*functions[members.front()]);
      const auto is_same = [&](size_t i) { return detail_of(*functions[i]) == first; };
      if (std::ranges::all_of(members, is_same)) continue;
      for (const size_t i : members) names[i] += detail_of(*functions[i]);
    }
  };
  const auto spaced = [](const std::string& text) {
    return text.empty() || text.starts_with('(') ? text : ' ' + text;
  };
  add([&](const Identity& function) { return spaced(function.signature); });
  add([&](const Identity& function) { return spaced(place_of(function)); });
  add([](const Identity& function) { return fmt::format(" (column {})", function.column); });
  add([&](const Identity& function) { return spaced('[' + function.variant + ']'); });
  return names;
}

}  // namespace jitinject::profile
