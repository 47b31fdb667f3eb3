#include "page/page_data.h"

#include <fmt/format.h>

namespace jitinject::page {
namespace {

std::string_view role_of(const Function& function) {
  switch (function.role) {
    case Role::kProgram:
    case Role::kInterpreter:
      return "program";
    case Role::kLibrary:
      return "library";
    case Role::kModule:
      return "module";
    case Role::kRuntime:
    case Role::kEventLoop:
    case Role::kProfiling:
      return function.has_name ? "runtime" : "glue";
    case Role::kOperation:
      return "operation";
    case Role::kGlue:
      return "glue";
    case Role::kGc:
      return "gc";
    case Role::kCompiler:
      return "compiler";
    case Role::kSystem:
      return "system";
    case Role::kKernel:
      return "kernel";
    case Role::kMarker:
      return "group";
    case Role::kUnknown:
      break;
  }
  return "unknown";
}

}  // namespace

u32 Frames::add_function(const Function& function, std::string_view verdict) {
  functions.push_back({function, role_of(function), verdict});
  return functions.size() - 1;
}

u32 Frames::add(u32 function, const std::string& symbol, const Tier& tier, const std::string& file,
                u32 line) {
  const bool is_own_name = symbol == functions[function].function.name;
  const bool has_line = line != 0 && !file.empty();
  if (!tier.name.empty()) tier_ranks.try_emplace(tier.name, tier.rank);
  return frames.add({symbols.add({function, is_own_name ? "" : symbol, texts.add(tier.name)}),
                     texts.add(has_line ? file : ""), has_line ? line : 0});
}

void Frames::add_sources(const profile::ReadSource& read) {
  std::map<std::pair<u32, u32>, std::set<u32>> sampled;  // by function and file
  for (const auto& [symbol, file, line] : frames.values()) {
    const u32 number = get<0>(symbols[symbol]);
    const Function& function = functions[number].function;
    if (line != 0) sampled[{number, file}].insert(line);
    if (function.line != 0) sampled[{number, texts.add(function.file)}];
  }
  for (const auto& [key, lines] : sampled) {
    const auto [number, file] = key;
    std::vector<profile::ExcerptLine> excerpt =
        excerpt_of(functions[number].function, texts[file], read(texts[file]), lines);
    if (!excerpt.empty()) sources.push_back({number, file, std::move(excerpt)});
  }
}

u32 Frames::add_mark(const std::string& name, std::string_view role) {
  const auto [entry, is_new] = marks_.try_emplace({name, role});
  if (is_new) {
    functions.push_back({{.name = name, .kind = CodeKind::kMarker, .role = Role::kMarker}, role});
    entry->second = add(functions.size() - 1);
  }
  return entry->second;
}

std::optional<u32> Frames::add_state(profile::State state) {
  if (state == profile::State::kRunning) return std::nullopt;
  return add_mark(fmt::format("[{}]", name_of(state)), name_of(state));
}

}  // namespace jitinject::page
