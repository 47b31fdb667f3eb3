#include "profile/function_table.h"

#include <fmt/format.h>

#include <map>
#include <set>

#include "base/parallel.h"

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
  // Nearly every function is in one module, so this leaves few to sort.
  std::vector<std::optional<u32>> last_module(profile.functions.size());
  for (u32 id = 0; id < profile.locations.size(); ++id) {
    const Location& location = profile.locations[id];
    for (const Line& line : location.lines) {
      if (std::exchange(last_module[line.function], location.module) != location.module)
        keys_.emplace_back(line.function, location.module);
    }
  }
  std::ranges::sort(keys_);
  keys_.erase(std::ranges::unique(keys_).begin(), keys_.end());
  std::vector<Symbol> symbols(keys_.size());
  parallel_for_slow(keys_.size(), [&](size_t i) {
    symbols[i] = symbol_of(profile.functions[keys_[i].first], profile.modules[keys_[i].second]);
  });
  const auto origin_of = [&](size_t i) -> const std::string& {
    return profile.functions[keys_[i].first].origin;
  };

  // Only some compilations of a function may have lines, and those speak for the others.
  Interner<Identity> namesakes;
  std::map<u32, std::set<std::string_view>> files;
  for (size_t i = 0; i < symbols.size(); ++i) {
    if (symbols[i].line_file != Symbol::kUseless && !origin_of(i).empty())
      files[namesakes.add(symbols[i].identity)].insert(origin_of(i));
  }
  entries_.reserve(symbols.size());
  for (size_t i = 0; i < symbols.size(); ++i) {
    Symbol& symbol = symbols[i];
    if (symbol.line_file != Symbol::kUseless) {
      const std::set<std::string_view>& known = files[namesakes.add(symbol.identity)];
      if (known.size() == 1) {
        symbol.identity.file = *known.begin();
      } else if (symbol.line_file == Symbol::kTellsApart) {
        symbol.identity.file = origin_of(i);
      }
    }
    entries_.push_back({identities_.add(std::move(symbol.identity)), std::move(symbol.tier)});
  }
}

const FunctionTable::Entry& FunctionTable::at(const Location& location, const Line& line) const {
  return entries_[std::ranges::lower_bound(keys_, Key(line.function, location.module)) -
                  keys_.begin()];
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
