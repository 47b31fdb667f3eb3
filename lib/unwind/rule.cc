#include "unwind/rule.h"

#include <dwarf.h>

#include <algorithm>

namespace jitinject::unwind {
namespace {

bool is_small(u64 offset) { return std::in_range<i32>(static_cast<i64>(offset)); }

// Nothing unless the register is unchanged, or saved at a small offset from the CFA.
std::optional<i32> saved_offset(const dwarf::Row& row, unsigned number) {
  const auto saved = std::ranges::find(row.saved, number, &dwarf::SavedRegister::number);
  if (saved == row.saved.end()) return 0;
  const dwarf::Expression& place = saved->place;
  const bool is_offset = place.size() == 2 && place[0].code == DW_OP_call_frame_cfa &&
                         place[1].code == DW_OP_plus_uconst && place[1].operand != 0;
  if (!is_offset || !is_small(place[1].operand)) return std::nullopt;
  return static_cast<i32>(place[1].operand);
}

bool sp_becomes_cfa(const dwarf::Row& row, unsigned sp) {
  const auto saved = std::ranges::find(row.saved, sp, &dwarf::SavedRegister::number);
  if (saved == row.saved.end()) return true;
  const dwarf::Expression& place = saved->place;
  return place.size() == 2 && place[0].code == DW_OP_call_frame_cfa &&
         place[1].code == DW_OP_stack_value;
}

}  // namespace

Rule Rule::reduce(const dwarf::Row& row, const Machine& machine) {
  if (row.is_root) return {kRoot};
  const Rule general{kGeneral, row.is_signal_frame};
  if (row.is_signal_frame || row.return_register != machine.return_register) return general;
  if (row.cfa.size() != 1 || !sp_becomes_cfa(row, machine.sp)) return general;

  const dwarf::Operation& cfa = row.cfa.front();
  const bool has_usual_base = cfa.operand == machine.sp || cfa.operand == machine.fp;
  if (cfa.code != DW_OP_bregx || !has_usual_base || !is_small(cfa.second_operand)) return general;
  const std::optional<i32> return_offset = saved_offset(row, machine.return_register);
  const std::optional<i32> fp_offset = saved_offset(row, machine.fp);
  if (!return_offset || !fp_offset) return general;
  return {cfa.operand == machine.sp ? kFromSp : kFromFp, false, *return_offset, *fp_offset,
          static_cast<i32>(cfa.second_operand)};
}

}  // namespace jitinject::unwind
