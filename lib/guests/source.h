#pragma once

#include "guests/wasm_files.h"
#include "wasm/address_map.h"

namespace jitinject::guests {

using Positions = std::span<const wasm::AddressMap::Entry>;

// Where the names and lines of one module come from. Either pointer may be null.
struct Source {
  const Guest* guest = nullptr;
  GuestDwarf* dwarf = nullptr;
  u64 code_start = 0;  // the position that is DWARF's address 0

  // The function that the DWARF has for this index of `guest`. It notes why, if there is none.
  std::optional<dwarf::FunctionLines> lines_of(u32 index, WasmFiles& files) const;

  // Gives machine code that starts at `start` the chains of its positions, and returns whether it
  // has any. `own` is its function. One that has no DWARF may yet have others inlined into it.
  bool translate(std::optional<dwarf::FunctionLines> own, Positions positions, u64 start,
                 DebugInfo& result) const;
};

// Gives all of a function's code the line at which it is declared.
void declare(const DebugInfo& source, DebugInfo& info);

}  // namespace jitinject::guests
