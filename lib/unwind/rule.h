#pragma once

#include "unwind/machine.h"

namespace jitinject::unwind {

// Where a frame is in its code.
struct CodeAddress {
  u64 ip = 0;
  bool is_return = false;

  // An address within the instruction that was running. A call can be a function's last.
  u64 instruction() const { return ip - (is_return ? 1 : 0); }
  bool operator==(const CodeAddress&) const = default;
};

// How to leave a frame. Nearly every row comes down to three offsets.
struct Rule {
  enum Kind : u8 {
    kFromSp,  // The CFA is a register plus `cfa_offset`.
    kFromFp,
    kGeneral,  // It takes the whole row.
    kRoot,
    kNoCode,
    // With no row, there is only the frame pointer to try.
    kNoRow,
    kNoFile,
    kNoRowAtEntryPoint,
    // See frameless.h. `cfa_offset` is the size of the frame that it may have made.
    kMayBeFrameless,
    // See hotspot.h. The second is no code, but stands for a method in a frame of the first.
    kInterpreter,
    kInterpretedMethod,
  };

  Kind kind = kNoCode;
  bool is_signal_frame = false;
  // From the CFA; 0 if the register still has the value.
  i32 return_offset = 0;
  i32 fp_offset = 0;
  i32 cfa_offset = 0;

  static Rule reduce(const dwarf::Row& row, const Machine& machine);
  bool is_of_code() const { return kind != kNoCode && kind != kInterpretedMethod; }
  bool is_plain() const { return kind == kFromSp || kind == kFromFp; }
  bool operator==(const Rule&) const = default;
};

}  // namespace jitinject::unwind
