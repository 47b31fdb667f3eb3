#include "dwarf/discarded_lines.h"

#include <dwarf.h>

#include "base/cursor.h"

namespace jitinject::dwarf {
namespace {

void move_if_discarded(MutableBytes operand, u64 first_code) {
  if (operand.size() == sizeof(u64) && load<u64>(operand.data()) < first_code)
    store<u64>(operand.data(), u64{3} << 62);
  if (operand.size() == sizeof(u32) && load<u32>(operand.data()) < first_code)
    store<u32>(operand.data(), u32{15} << 28);
}

// `program` is a unit's line number program, from its version on.
void move_in_unit(MutableBytes program, bool is_64_bit, u64 first_code) {
  Cursor cursor(program);
  const u16 version = cursor.read<u16>();
  if (version >= 5) cursor.skip(2);  // the sizes of an address and a segment selector

  Cursor header(cursor.take(is_64_bit ? cursor.read<u64>() : cursor.read<u32>()));
  header.skip(version >= 4 ? 5 : 4);  // up to opcode_base
  const Bytes operand_counts = header.take(header.read<u8>() - 1);
  while (header.ok() && cursor.remaining() > 0) {
    const u8 opcode = cursor.read<u8>();
    if (opcode == 0) {
      const Bytes extended = cursor.take(cursor.read_uleb());
      if (extended.empty() || extended.front() != DW_LNE_set_address) continue;
      move_if_discarded(program.subspan(extended.data() + 1 - program.data(), extended.size() - 1),
                        first_code);
    } else if (opcode == DW_LNS_fixed_advance_pc) {
      cursor.skip(sizeof(u16));
    } else if (opcode <= operand_counts.size()) {
      for (u8 left = operand_counts[opcode - 1]; left > 0; --left) cursor.read_uleb();
    }
  }
}

}  // namespace

void move_discarded_sequences(MutableBytes section, u64 first_code) {
  for (Cursor cursor(section); cursor.remaining() > 0;) {
    u64 length = cursor.read<u32>();
    const bool is_64_bit = length == UINT32_MAX;
    if (is_64_bit) length = cursor.read<u64>();
    const size_t start = cursor.offset();
    move_in_unit(section.subspan(start, cursor.take(length).size()), is_64_bit, first_code);
  }
}

}  // namespace jitinject::dwarf
