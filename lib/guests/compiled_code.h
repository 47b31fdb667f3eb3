#pragma once

#include "guests/fit.h"
#include "wasm/own_dwarf.h"

namespace jitinject::guests {

// Leads from the functions of one .cwasm to their source. Any thread may use it.
class CompiledCode {
 public:
  CompiledCode(const wasm::Cwasm& cwasm, WasmFiles& files);

  const wasm::Cwasm& cwasm() const { return cwasm_; }
  // For the function at this offset of .text. It gives the module's name for it as the symbol.
  void describe(u64 offset, DebugInfo& info);

 private:
  struct Module {
    std::vector<CompiledFunction> functions;
    std::once_flag has_source;
    Source source;
  };

  Source find_source(std::span<const CompiledFunction> functions, const wasm::AddressMap& map);
  Source find_own_dwarf(std::span<const CompiledFunction> functions, const wasm::AddressMap& map);
  void describe_from(const Source& source, u32 index, Positions positions, u64 offset,
                     DebugInfo& info);

  const wasm::Cwasm& cwasm_;
  WasmFiles& files_;
  std::optional<wasm::AddressMap> map_;
  std::map<u32, Module> modules_;        // by their numbers within a component
  std::map<u64, GuestDwarf> own_dwarf_;  // by the positions of their code sections
};

}  // namespace jitinject::guests
