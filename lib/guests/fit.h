// Decides whether a module is the one that wasmtime compiled. A .cwasm has no hash of it, but its
// positions are all at instructions, which hardly happens by chance in another build.
#pragma once

#include "guests/source.h"

namespace jitinject::guests {

// A function of a module, in a .cwasm.
struct CompiledFunction {
  Range code;
  u32 index = 0;
  std::string_view name;  // as its symbol has it
};

// The position at which the module's code section was, if it fits. That differs from the place in
// this file if one of the two was stripped, or put into a component. Only some functions are tried.
std::optional<u64> find_code_start(const Guest& guest, std::span<const CompiledFunction> functions,
                                   const wasm::AddressMap& map);

bool positions_fit(const wasm::Module& module, u32 index, Positions positions, u64 code_start);

}  // namespace jitinject::guests
