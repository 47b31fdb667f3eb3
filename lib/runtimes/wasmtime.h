// wasmtime's symbols. lib/guests needs their parts as well as lib/profile does.
#pragma once

#include <optional>
#include <string_view>

#include "base/bytes.h"

namespace jitinject::runtimes::wasmtime {

// The parts of "wasm[1]::function[5]::name". A .cwasm has such symbols, and so has a dump for the
// functions that it knows no better name of.
struct FunctionSymbol {
  u32 module = 0;  // It counts only the modules of one component.
  u32 index = 0;
  std::string_view name;  // as in the module, but cut short and with ? for odd characters; or empty
};

std::optional<FunctionSymbol> parse_function_symbol(std::string_view symbol);

// Whether it is the symbol of code that leads into a guest or out of it.
bool is_trampoline(std::string_view symbol);

}  // namespace jitinject::runtimes::wasmtime
