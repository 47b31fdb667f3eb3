// The instructions are in DWARF 5, section 6.4.2.
#include "unwind/quick_rule.h"

#include <dwarf.h>

#include <utility>

#include "base/cursor.h"

namespace jitinject::unwind {
namespace {

// As much of a row as a Rule needs. Offsets are as in a Rule.
struct SmallRow {
  std::optional<u64> cfa_register;
  u64 cfa_offset = 0;
  std::optional<i32> return_offset;
  std::optional<i32> fp_offset = 0;
};

class Interpreter {
 public:
  Interpreter(const dwarf::Cie& cie, const Machine& machine) : cie_(cie), machine_(machine) {
    if (machine.has_link_register()) row_.return_offset = 0;
  }

  std::optional<Rule> rule_at(Bytes instructions, u64 distance) && {
    if (!run(cie_.instructions, 0)) return std::nullopt;
    initial_ = row_;
    if (!run(instructions, distance) || !row_.return_offset || !row_.fp_offset) return std::nullopt;
    if (row_.cfa_register != machine_.sp && row_.cfa_register != machine_.fp) return std::nullopt;
    const auto cfa_offset = static_cast<i64>(row_.cfa_offset);
    if (!std::in_range<i32>(cfa_offset)) return std::nullopt;
    return Rule{row_.cfa_register == machine_.sp ? Rule::kFromSp : Rule::kFromFp, false,
                *row_.return_offset, *row_.fp_offset, static_cast<i32>(cfa_offset)};
  }

 private:
  bool run(Bytes instructions, u64 distance) {
    Cursor cursor(instructions);
    while (cursor.remaining() > 0 && location_ <= distance) {
      if (!step(cursor) || !cursor.ok()) return false;
    }
    return true;
  }

  // Each of these says whether it understood the instruction.
  bool step(Cursor& cursor) {
    const u8 opcode = cursor.read<u8>();
    const u8 low_bits = opcode & 0x3f;
    switch (opcode & 0xc0 ? opcode & 0xc0 : opcode) {
      case DW_CFA_advance_loc:
        return advance(low_bits);
      case DW_CFA_advance_loc1:
        return advance(cursor.read<u8>());
      case DW_CFA_advance_loc2:
        return advance(cursor.read<u16>());
      case DW_CFA_advance_loc4:
        return advance(cursor.read<u32>());
      case DW_CFA_def_cfa:
        row_.cfa_register = cursor.read_uleb();
        row_.cfa_offset = cursor.read_uleb();
        return true;
      case DW_CFA_def_cfa_register:
        return std::exchange(row_.cfa_register, cursor.read_uleb()).has_value();
      case DW_CFA_def_cfa_offset:
        row_.cfa_offset = cursor.read_uleb();
        return row_.cfa_register.has_value();
      case DW_CFA_offset:
        return save(low_bits, cursor.read_uleb());
      case DW_CFA_offset_extended_sf: {
        const u64 number = cursor.read_uleb();
        return save(number, cursor.read_sleb());
      }
      case DW_CFA_same_value:
        return set(cursor.read_uleb(), 0);
      case DW_CFA_restore:
        return initial_ && set(low_bits, low_bits == machine_.fp ? initial_->fp_offset
                                                                 : initial_->return_offset);
      case DW_CFA_remember_state:  // One row is all that compilers remember.
        return initial_ && !std::exchange(remembered_, row_);
      case DW_CFA_restore_state:
        row_ = remembered_.value_or(row_);
        return std::exchange(remembered_, std::nullopt).has_value();
      default:
        return false;
    }
  }

  bool advance(u64 units) {
    location_ += units * cie_.code_alignment;
    return initial_ && std::in_range<u16>(cie_.code_alignment);  // libdw refuses one in a CIE.
  }

  bool save(u64 number, u64 units) {
    const auto offset = static_cast<i64>(units * static_cast<u64>(cie_.data_alignment));
    return offset != 0 && std::in_range<i32>(offset) && set(number, static_cast<i32>(offset));
  }

  bool set(u64 number, std::optional<i32> offset) {
    if (number == machine_.fp) row_.fp_offset = offset;
    if (number == machine_.return_register) row_.return_offset = offset;
    return number != machine_.sp && number < dwarf::Registers::kCount;
  }

  const dwarf::Cie& cie_;
  const Machine& machine_;
  SmallRow row_;
  std::optional<SmallRow> initial_;  // once the CIE's instructions have run
  std::optional<SmallRow> remembered_;
  u64 location_ = 0;
};

}  // namespace

std::optional<Rule> quick_rule(const dwarf::Fde& fde, u64 offset, const Machine& machine) {
  if (fde.cie.is_signal_frame || fde.cie.return_register != machine.return_register)
    return std::nullopt;
  return Interpreter(fde.cie, machine).rule_at(fde.instructions, offset - fde.code.begin);
}

}  // namespace jitinject::unwind
