#include "page/page_data.h"

#include <fmt/format.h>

namespace jitinject::page {
namespace {

std::string_view role_of(const Function& function) {
  if (function.is_of_program()) return "jit";
  switch (function.cause) {
    case Cause::kBuiltin:
      return "stub";
    case Cause::kNative:
      return "native";
    case Cause::kKernel:
      return "kernel";
    case Cause::kMarker:
      return "group";
    default:
      return "unknown";
  }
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

u32 Frames::add_mark(const std::string& name, std::string_view role) {
  const auto [entry, is_new] = marks_.try_emplace({name, role});
  if (is_new) {
    functions.push_back({{.name = name, .kind = CodeKind::kMarker, .cause = Cause::kMarker}, role});
    entry->second = add(functions.size() - 1);
  }
  return entry->second;
}

std::optional<u32> Frames::add_state(profile::State state) {
  if (state == profile::State::kRunning) return std::nullopt;
  return add_mark(fmt::format("[{}]", name_of(state)), name_of(state));
}

}  // namespace jitinject::page
