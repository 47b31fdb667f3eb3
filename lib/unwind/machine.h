// What the unwinder knows of each machine, from its psABI and the kernel's signal frame.
#pragma once

#include <span>

#include "dwarf/rows.h"

namespace jitinject::unwind {

struct Machine {
  u16 id = 0;
  // DWARF's numbers.
  unsigned sp = 0;
  unsigned fp = 0;
  unsigned return_register = 0;
  unsigned ip = 0;
  // perf's number for each of DWARF's, up to and including `ip`.
  std::span<const u8> perf_numbers;

  // Whether a call leaves the return address in a register, and not on the stack.
  bool has_link_register() const { return return_register != ip; }
};

// Null if stacks of this machine cannot be unwound.
const Machine* find_machine(u16 id);

// The rest make rows for code that comes without any. `code` starts at the frame's instruction.

// For the stub through which a signal handler returns.
std::optional<dwarf::Row> signal_return_row(const Machine& machine, Bytes code);
// Whether a return to `code` would end the thread, as one to musl's clone() does.
bool exits_thread(const Machine& machine, Bytes code);
// `offset` counts from the start of the .plt section; other sections of stubs have none.
dwarf::Row plt_row(const Machine& machine, Bytes code, std::optional<u64> offset);
// For the first and last instructions of a function, when the frame pointer is still the caller's.
std::optional<dwarf::Row> frameless_row(const Machine& machine, Bytes code);

}  // namespace jitinject::unwind
