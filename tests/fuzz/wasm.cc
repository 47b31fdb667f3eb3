// The input is a .cwasm and then a module, or either alone. An address map needs no .cwasm.
#include "fuzz.h"
#include "guests/compiled_code.h"
#include "wasm/instructions.h"

namespace jitinject::fuzz {
namespace {

void try_address_map(Bytes section) {
  const std::optional<wasm::AddressMap> map = wasm::AddressMap::read(section);
  for (const Range text : {Range{0, 4096}, Range{100, 200}, Range::everything()}) {
    const auto entries = map ? map->entries_in(text) : std::vector<wasm::AddressMap::Entry>();
    require(std::ranges::is_sorted(entries, {}, &wasm::AddressMap::Entry::offset));
    require(entries.empty() ||
            (text.contains(entries.front().offset) && text.contains(entries.back().offset)));
  }
}

void try_compiled_code(Bytes compiled, Bytes module) {
  wasm::parts_in_use([&](Range part) {
    part.intersect({0, compiled.size()});
    const Bytes bytes = part.empty() ? Bytes() : compiled.subspan(part.begin, part.size());
    return Buffer(bytes.begin(), bytes.end());
  });
  std::optional<elf::Reader> elf = elf::Reader::from_bytes({compiled.begin(), compiled.end()});
  const auto cwasm = elf ? wasm::Cwasm::read(std::move(*elf), "input") : nullptr;
  if (!cwasm) return;
  guests::WasmFiles files({{{path_to(module)}}, {.use_recorded_paths = false}});
  guests::CompiledCode code(*cwasm, files);
  for (size_t number = 0; number < cwasm->function_count(); ++number) {
    const wasm::Cwasm::Function function = cwasm->function(number);
    DebugInfo info;
    code.describe(function.code, info);
    require(std::ranges::is_sorted(info.rows, {}, &SourceLine::offset));
    for (const SourceLine& row : info.rows)
      require(row.offset < function.code.size() && row.call <= info.calls.size());
    for (u32 call = 0; call < info.calls.size(); ++call) require(info.calls[call].caller <= call);
  }
  files.problems();
}

}  // namespace

void try_wasm(Bytes input) {
  const size_t split = std::min(as_text(input).find(std::string_view("\0asm", 4)), input.size());
  try_address_map(input);
  try_compiled_code(input.first(split), input.subspan(split));
  for (const wasm::Module& module : wasm::read_modules(input.subspan(split), "input")) {
    require(module.read_names().size() == module.bodies.size());
    module.external_debug_info();
    for (size_t body = 0; body < module.bodies.size(); ++body)
      wasm::find_instructions(module.body(body));
  }
}

}  // namespace jitinject::fuzz
