#include "guests/fit.h"

#include "wasm/instructions.h"

namespace jitinject::guests {
namespace {

// A symbol has a name only up to some length, and ? for a run of odd characters.
bool has_index_and_name(const Guest& guest, const CompiledFunction& function) {
  const wasm::Module& module = guest.module();
  const std::string_view name = guest.name_of(function.index);
  return Range::sized(module.imported_functions, module.bodies.size()).contains(function.index) &&
         (name.empty() || name.starts_with(function.name.substr(0, function.name.find('?'))));
}

// Most functions have code for their last instruction, which is their last byte.
std::optional<u64> likeliest_code_start(const wasm::Module& module,
                                        std::span<const CompiledFunction> functions) {
  std::map<u64, size_t> votes;
  for (const auto& [index, name, positions] : functions) {
    if (positions.empty()) continue;
    const u64 last = std::ranges::max(positions, {}, &wasm::AddressMap::Entry::position).position;
    ++votes[last + 1 + module.code_start - module.bodies[index - module.imported_functions].end];
  }
  if (votes.empty()) return std::nullopt;
  return std::ranges::max_element(votes, {}, [](const auto& vote) { return vote.second; })->first;
}

}  // namespace

std::vector<u64> choose_to_try(Range numbers) {
  constexpr u64 kMost = 64;
  std::vector<u64> chosen(std::min(kMost, numbers.size()));
  for (size_t i = 0; i < chosen.size(); ++i)
    chosen[i] = numbers.begin + ((i + 1) * numbers.size() / chosen.size()) - 1;
  return chosen;
}

bool fits(const Guest& guest, const CompiledFunction& function, u64 code_start) {
  const wasm::Module& module = guest.module();
  std::map<size_t, std::optional<std::vector<bool>>> instructions;
  const auto is_at_instruction = [&](const wasm::AddressMap::Entry& entry) {
    const u64 offset = entry.position - code_start + module.code_start;
    // The body is another function's if wasmtime has inlined that.
    const size_t body =
        std::ranges::lower_bound(module.bodies, offset, {}, &Range::end) - module.bodies.begin();
    if (body == module.bodies.size() || offset < module.bodies[body].begin) return false;
    const auto [known, is_new] = instructions.try_emplace(body);
    std::optional<std::vector<bool>>& starts = known->second;
    if (is_new) starts = wasm::find_instructions(module.body(body));
    return starts ? (*starts)[offset - module.bodies[body].begin]
                  : body == function.index - module.imported_functions;
  };
  return has_index_and_name(guest, function) &&
         std::ranges::all_of(function.positions, is_at_instruction);
}

std::optional<u64> find_code_start(const Guest& guest, std::span<const CompiledFunction> tried) {
  const auto belongs = [&](const auto& function) { return has_index_and_name(guest, function); };
  const wasm::Module& module = guest.module();
  const std::optional<u64> likeliest =
      std::ranges::all_of(tried, belongs) ? likeliest_code_start(module, tried) : std::nullopt;
  if (!likeliest) return std::nullopt;
  for (const u64 start : {module.start + module.code_start, *likeliest}) {
    if (std::ranges::all_of(tried, [&](const auto& one) { return fits(guest, one, start); }))
      return start;
  }
  return std::nullopt;
}

}  // namespace jitinject::guests
