#include "guests/compiled_code.h"

#include "runtimes/wasmtime.h"

namespace jitinject::guests {

using runtimes::wasmtime::parse_function_symbol;

CompiledCode::CompiledCode(const wasm::Cwasm& cwasm, WasmFiles& files)
    : cwasm_(cwasm), files_(files), map_(wasm::AddressMap::read(cwasm.address_map())) {
  for (const wasm::OwnDwarf& own : wasm::find_own_dwarf(cwasm.dwarf(), cwasm.info()))
    own_dwarf_.try_emplace(own.code_start, own.sections);
}

std::optional<u32> CompiledCode::module_of(size_t number) const {
  const auto parts = parse_function_symbol(cwasm_.function(number).symbol);
  return parts ? std::optional(parts->module) : std::nullopt;
}

CompiledFunction CompiledCode::read_function(size_t number) const {
  const auto [code, symbol] = cwasm_.function(number);
  const auto parts = parse_function_symbol(symbol);
  if (!parts || !map_) return {};
  return {parts->index, parts->name, map_->entries_in(code)};
}

// A module that has none must not get that of the module before it, whose addresses end earlier.
Source CompiledCode::find_own_dwarf(Range numbers) {
  for (u64 number = numbers.begin; number < numbers.end && !own_dwarf_.empty(); ++number) {
    const auto positions = read_function(number).positions;
    const auto later = own_dwarf_.upper_bound(positions.empty() ? 0 : positions.front().position);
    if (positions.empty() || later == own_dwarf_.begin()) continue;
    auto& [code_start, dwarf] = *std::prev(later);
    if (dwarf.function_at(positions.front().position - code_start))
      return {nullptr, &dwarf, code_start};
  }
  return {};
}

// The .cwasm's own DWARF is surely that of the build that ran, so it comes before any file's. A
// file is looked for all the same, because symbols do not have whole names.
Source CompiledCode::find_source(Range numbers) {
  std::vector<CompiledFunction> tried;
  for (const u64 number : choose_to_try(numbers)) tried.push_back(read_function(number));
  std::map<const Guest*, u64> code_starts;
  const WasmFiles::Found found = files_.find_guest([&](const Guest& guest) {
    if (guest.module().bodies.size() != numbers.size()) return false;
    const std::optional<u64> start = find_code_start(guest, tried);
    if (start) code_starts[&guest] = *start;
    return start.has_value();
  });
  Source source = find_own_dwarf(numbers);
  if (!source.dwarf) source.dwarf = found.dwarf;
  if (!source.dwarf) files_.note(found.lack);
  source.guest = found.guest;
  if (source.guest) source.code_start = code_starts[source.guest];
  return source;
}

// The functions of a module lie together, without its trampolines.
const Source& CompiledCode::source_of(size_t number, u32 module) {
  std::unique_lock lock(mutex_);
  Lazy<Source>& known = modules_[module];
  lock.unlock();
  return known.get([&] {
    return find_source(
        {partition_point({0, number}, [&](u64 other) { return module_of(other) != module; }),
         partition_point({number, cwasm_.function_count()},
                         [&](u64 other) { return module_of(other) == module; })});
  });
}

void CompiledCode::describe(Range code, DebugInfo& info) {
  const std::optional<size_t> number = cwasm_.find(code);
  const std::optional<u32> module = number ? module_of(*number) : std::nullopt;
  if (!number || !module) return;
  if (!map_) {
    files_.note(cwasm_.address_map().empty() ? Problem{Problem::kNoAddressMap}
                                             : Problem{Problem::kUnknownAddressMap, cwasm_.name()});
    return;
  }
  const Source& source = source_of(*number, *module);
  const CompiledFunction function = read_function(*number);
  if (source.guest && !fits(*source.guest, function, source.code_start)) {
    files_.note({Problem::kStaleDwarf, source.guest->file()});
    return;
  }
  if (source.guest) info.symbol = source.guest->name_of(function.index);
  const Positions positions = function.positions;
  if (!source.dwarf || positions.empty()) return;
  std::optional<dwarf::FunctionLines> own =
      source.guest ? source.lines_of(function.index, files_)
                   : source.dwarf->function_at(positions.front().position - source.code_start);
  if (source.translate(std::move(own), positions, code.begin, info)) files_.note_lines_given();
}

}  // namespace jitinject::guests
