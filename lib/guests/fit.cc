#include "guests/fit.h"

#include "wasm/instructions.h"

namespace jitinject::guests {
namespace {

struct Tried {
  u32 index;
  std::vector<wasm::AddressMap::Entry> positions;
};

// They are spread over the module and include the last, which any change before it moves.
std::vector<Tried> choose_functions(std::span<const CompiledFunction> functions,
                                    const wasm::AddressMap& map) {
  constexpr size_t kMost = 64;
  std::vector<Tried> chosen;
  const size_t count = std::min(kMost, functions.size());
  for (size_t i = 1; i <= count; ++i) {
    const CompiledFunction& function = functions[(i * functions.size() / count) - 1];
    if (auto positions = map.entries_in(function.code); !positions.empty())
      chosen.push_back({function.index, std::move(positions)});
  }
  return chosen;
}

// A symbol has a name only up to some length, and ? for a run of odd characters.
bool name_fits(const CompiledFunction& function, const Guest& guest) {
  const std::string_view name = guest.name_of(function.index);
  return name.empty() || name.starts_with(function.name.substr(0, function.name.find('?')));
}

// Most functions have code for their last instruction, which is their last byte.
u64 likeliest_code_start(const wasm::Module& module, std::span<const Tried> functions) {
  std::map<u64, size_t> votes;
  for (const auto& [index, positions] : functions) {
    const u64 last = std::ranges::max(positions, {}, &wasm::AddressMap::Entry::position).position;
    ++votes[last + 1 + module.code_start - module.bodies[index - module.imported_functions].end];
  }
  return std::ranges::max_element(votes, {}, [](const auto& vote) { return vote.second; })->first;
}

}  // namespace

bool positions_fit(const wasm::Module& module, u32 index, Positions positions, u64 code_start) {
  const size_t own = index - module.imported_functions;
  std::map<size_t, std::optional<std::vector<bool>>> instructions;
  return std::ranges::all_of(positions, [&](const wasm::AddressMap::Entry& entry) {
    const u64 offset = entry.position - code_start + module.code_start;
    // The body is another function's if wasmtime has inlined that.
    const size_t body =
        std::ranges::lower_bound(module.bodies, offset, {}, &Range::end) - module.bodies.begin();
    if (body == module.bodies.size() || offset < module.bodies[body].begin) return false;
    const auto [known, is_new] = instructions.try_emplace(body);
    std::optional<std::vector<bool>>& starts = known->second;
    if (is_new) starts = wasm::find_instructions(module.body(body));
    return starts ? (*starts)[offset - module.bodies[body].begin] : body == own;
  });
}

std::optional<u64> find_code_start(const Guest& guest, std::span<const CompiledFunction> functions,
                                   const wasm::AddressMap& map) {
  const wasm::Module& module = guest.module();
  const Range indices = Range::sized(module.imported_functions, module.bodies.size());
  const auto belongs = [&](const CompiledFunction& function) {
    return indices.contains(function.index) && name_fits(function, guest);
  };
  if (functions.size() != indices.size() || !std::ranges::all_of(functions, belongs))
    return std::nullopt;
  const std::vector<Tried> tried = choose_functions(functions, map);
  if (tried.empty()) return std::nullopt;
  for (const u64 code_start :
       {module.start + module.code_start, likeliest_code_start(module, tried)}) {
    if (std::ranges::all_of(tried, [&](const Tried& function) {
          return positions_fit(module, function.index, function.positions, code_start);
        }))
      return code_start;
  }
  return std::nullopt;
}

}  // namespace jitinject::guests
