// Rows of the unwind table (DWARF 5, section 6.4), as libdw works them out.
#pragma once

#include <memory>

#include "dwarf/expression.h"

struct Elf;
struct Dwarf_CFI_s;

namespace jitinject::dwarf {

struct SavedRegister {
  unsigned number = 0;
  Expression place;

  bool operator==(const SavedRegister&) const = default;
};

// How to get from the frame at one instruction to its caller's.
struct Row {
  Expression cfa;                    // the stack pointer before the call
  std::vector<SavedRegister> saved;  // The others are as they were.
  unsigned return_register = 0;
  bool is_root = false;
  bool is_signal_frame = false;

  bool operator==(const Row&) const = default;
};

// The .eh_frame of an ELF file, which must outlive this.
class RowTable {
 public:
  static RowTable of_eh_frame(Elf* elf);

  // Tells of the registers numbered below `register_count`.
  std::optional<Row> row_at(u64 address, unsigned register_count) const;

 private:
  std::shared_ptr<Dwarf_CFI_s> table_;  // null if the section is absent
};

}  // namespace jitinject::dwarf
