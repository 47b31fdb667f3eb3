// Decides whether a module is the one that wasmtime compiled. A .cwasm has no hash of it, but its
// positions are all at instructions, which hardly happens by chance in another build.
#pragma once

#include "guests/source.h"

namespace jitinject::guests {

// A function of a module, in a .cwasm.
struct CompiledFunction {
  u32 index = 0;
  std::string_view name;  // as its symbol has it
  std::vector<wasm::AddressMap::Entry> positions;
};

// Trying all functions would read all of both files. These numbers are spread over the module, and
// include the last, which any change before it moves.
std::vector<u64> choose_to_try(Range numbers);

// The position at which the module's code section was, if it fits the functions that are tried.
// That differs from the place in this file if one of the two was stripped, or put into a component.
std::optional<u64> find_code_start(const Guest& guest, std::span<const CompiledFunction> tried);

bool fits(const Guest& guest, const CompiledFunction& function, u64 code_start);

}  // namespace jitinject::guests
