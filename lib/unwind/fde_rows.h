#pragma once

#include "dwarf/eh_frame_reader.h"
#include "elf/reader.h"
#include "unwind/machine.h"

namespace jitinject::unwind {

// The rows that libdw makes of one function's FDEs.
class FdeRows {
 public:
  FdeRows(std::span<const dwarf::Fde> fdes, const Machine& machine);

  std::optional<dwarf::Row> row_at(u64 offset) const {
    return rows_.row_at(offset, register_count_);
  }

 private:
  std::optional<elf::Reader> elf_;
  dwarf::RowTable rows_;
  unsigned register_count_;
};

// The row for an address that the FDE covers.
std::optional<dwarf::Row> row_in(dwarf::Fde fde, u64 address, const Machine& machine);

}  // namespace jitinject::unwind
