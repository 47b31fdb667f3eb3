#include "guests/compiled_code.h"

#include "runtimes/wasmtime.h"

namespace jitinject::guests {

using runtimes::wasmtime::parse_function_symbol;

CompiledCode::CompiledCode(const wasm::Cwasm& cwasm, WasmFiles& files)
    : cwasm_(cwasm), files_(files), map_(wasm::AddressMap::read(cwasm.address_map())) {
  for (const auto& [code, symbol] : cwasm.functions()) {
    if (const auto parts = parse_function_symbol(symbol))
      modules_[parts->module].functions.push_back({code, parts->index, parts->name});
  }
  for (const wasm::OwnDwarf& own : wasm::find_own_dwarf(cwasm.dwarf(), cwasm.info()))
    own_dwarf_.try_emplace(own.code_start, own.sections);
}

// A module that has none must not get that of the module before it, whose addresses end earlier.
Source CompiledCode::find_own_dwarf(std::span<const CompiledFunction> functions,
                                    const wasm::AddressMap& map) {
  for (const CompiledFunction& function : own_dwarf_.empty() ? functions.first(0) : functions) {
    const auto positions = map.entries_in(function.code);
    const auto later = own_dwarf_.upper_bound(positions.empty() ? 0 : positions.front().position);
    if (positions.empty() || later == own_dwarf_.begin()) continue;
    auto& [code_start, dwarf] = *std::prev(later);
    if (dwarf.function_at(positions.front().position - code_start))
      return {nullptr, &dwarf, code_start};
  }
  return {};
}

// The .cwasm's own DWARF is surely that of the build that ran, so it comes before any file's.
Source CompiledCode::find_source(std::span<const CompiledFunction> functions,
                                 const wasm::AddressMap& map) {
  const WasmFiles::Found found = files_.find_guest(
      [&](const Guest& guest) { return find_code_start(guest, functions, map).has_value(); });
  Source source = find_own_dwarf(functions, map);
  if (!source.dwarf) source.dwarf = found.dwarf;
  if (!source.dwarf) files_.note(found.lack);
  source.guest = found.guest;
  if (source.guest) source.code_start = find_code_start(*source.guest, functions, map).value_or(0);
  return source;
}

void CompiledCode::describe_from(const Source& source, u32 index, Positions positions, u64 offset,
                                 DebugInfo& info) {
  if (source.guest && !positions_fit(source.guest->module(), index, positions, source.code_start)) {
    files_.note({Problem::kStaleDwarf, source.guest->file()});
    return;
  }
  if (source.guest) info.symbol = source.guest->name_of(index);
  if (!source.dwarf || positions.empty()) return;
  std::optional<dwarf::FunctionLines> own =
      source.guest ? source.lines_of(index, files_)
                   : source.dwarf->function_at(positions.front().position - source.code_start);
  if (source.translate(std::move(own), positions, offset, info)) files_.note_lines_given();
}

void CompiledCode::describe(u64 offset, DebugInfo& info) {
  const wasm::Cwasm::Function* function = cwasm_.function_at(offset);
  const auto symbol = function ? parse_function_symbol(function->symbol) : std::nullopt;
  if (!function || !symbol) return;
  if (!map_) {
    files_.note(cwasm_.address_map().empty() ? Problem{Problem::kNoAddressMap}
                                             : Problem{Problem::kUnknownAddressMap, cwasm_.name()});
    return;
  }
  const wasm::AddressMap& map = *map_;
  Module& module = modules_.at(symbol->module);
  std::call_once(module.has_source, [&] { module.source = find_source(module.functions, map); });
  if (module.source.guest || module.source.dwarf)
    describe_from(module.source, symbol->index, map.entries_in(function->code), offset, info);
}

}  // namespace jitinject::guests
