#pragma once

#include "base/lazy.h"
#include "guests/fit.h"
#include "wasm/own_dwarf.h"

namespace jitinject::guests {

// Leads from the functions of one .cwasm to their source. Any thread may use it.
class CompiledCode {
 public:
  CompiledCode(const wasm::Cwasm& cwasm, WasmFiles& files);

  const wasm::Cwasm& cwasm() const { return cwasm_; }
  // For the function that has this part of .text. It gives the module's name for it as the symbol.
  void describe(Range code, DebugInfo& info);

 private:
  // These take the .cwasm's numbers of functions.
  std::optional<u32> module_of(size_t number) const;
  CompiledFunction read_function(size_t number) const;
  const Source& source_of(size_t number, u32 module);
  Source find_source(Range numbers);
  Source find_own_dwarf(Range numbers);

  const wasm::Cwasm& cwasm_;
  WasmFiles& files_;
  std::optional<wasm::AddressMap> map_;
  std::map<u64, GuestDwarf> own_dwarf_;  // by the positions of their code sections
  std::mutex mutex_;
  std::map<u32, Lazy<Source>> modules_;  // by their numbers within a component
};

}  // namespace jitinject::guests
