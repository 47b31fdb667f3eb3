#include "profile/names.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "runtimes/symbols.h"

namespace jitinject::profile {

std::string short_name(const Function& function) {
  std::string_view name = function.name;
  if (!function.has_name || name.find_first_of("<([ ") != std::string_view::npos)
    return function.name;
  if (function.kind != CodeKind::kJit) {
    name = name.substr(0, name.find('.', 1));  // such as .lto_priv.0 or .cold
    name.remove_prefix(name.rfind(':') + 1);
  } else if (const size_t method = name.find_last_of(".:"); method != std::string_view::npos) {
    name.remove_prefix(name.substr(0, method).rfind('.') + 1);  // The class stays.
  }
  return std::string(runtimes::without_builtin_mark(name));
}

std::string place_of(const Function& function) {
  return function.line ? fmt::format("{}:{}", function.file, function.line) : function.file;
}

std::vector<std::string> distinct_names(std::span<const Function* const> functions,
                                        bool with_places) {
  std::vector<std::string> names;
  for (const Function* function : functions) names.push_back(function->name);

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
  add([&](const Function& function) { return spaced(function.signature); });
  add([&](const Function& function) { return spaced(place_of(function)); });
  add([](const Function& function) { return fmt::format(" (column {})", function.column); });
  add([&](const Function& function) { return spaced('[' + function.variant + ']'); });
  return names;
}

CodeNames::CodeNames(const Records& records, bool merges_tiers)
    : records_(records), merges_tiers_(merges_tiers) {
  ById<FunctionId, u8> is_named(records.functions.size(), merges_tiers);
  for (const Code& code : records.codes) {
    if (goes_by_function(code)) is_named[code.function] = 1;
  }
  std::vector<const Function*> functions;
  for (const FunctionId id : is_named.ids()) {
    if (is_named[id]) functions.push_back(&records.functions[id]);
  }
  if (functions.empty()) return;
  std::vector<std::string> names = distinct_names(functions, true);
  auto next = names.begin();
  for (const u8 has_name : is_named) of_functions_.append(has_name ? std::move(*next++) : "");
}

}  // namespace jitinject::profile
