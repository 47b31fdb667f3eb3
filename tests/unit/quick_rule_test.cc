// The short cut for CFI must never differ from libdw.
#include "unwind/quick_rule.h"

#include <dwarf.h>
#include <elf.h>

#include "base/append.h"
#include "catch.h"
#include "unwind/fde_rows.h"

namespace jitinject::unwind {
namespace {

// Mostly what compilers write, with now and then an instruction that only libdw knows.
Buffer random_instructions(Dice& dice, const Machine& machine, size_t count) {
  const auto below = [&](unsigned end) { return static_cast<u8>(dice.below(end)); };
  const auto base = [&] { return static_cast<u8>(below(2) ? machine.sp : machine.fp); };
  const auto any_register = [&] {
    const std::array numbers{machine.fp, machine.return_register, machine.sp, 3U, 12U};
    return static_cast<u8>(numbers[below(numbers.size())]);
  };
  Buffer instructions;
  for (size_t i = 0; i < count; ++i) {
    const std::vector<Buffer> usual{
        {static_cast<u8>(DW_CFA_advance_loc | below(8))},
        {DW_CFA_advance_loc1, below(8)},
        {DW_CFA_advance_loc2, below(8), 0},
        {DW_CFA_advance_loc4, below(8), 0, 0, 0},
        {DW_CFA_def_cfa, base(), below(128)},
        {DW_CFA_def_cfa_register, base()},
        {DW_CFA_def_cfa_offset, static_cast<u8>(0x80 | below(128)), below(128)},
        {static_cast<u8>(DW_CFA_offset | any_register()), below(16)},
        {DW_CFA_offset_extended_sf, any_register(), below(128)},
        {DW_CFA_same_value, any_register()},
        {static_cast<u8>(DW_CFA_restore | any_register())},
        {DW_CFA_remember_state},
        {DW_CFA_remember_state, DW_CFA_def_cfa, base(), 8, DW_CFA_advance_loc | 1,
         DW_CFA_restore_state}};
    const std::vector<Buffer> rare{{DW_CFA_nop},
                                   {DW_CFA_undefined, any_register()},
                                   {DW_CFA_register, any_register(), any_register()},
                                   {DW_CFA_def_cfa, any_register(), 8},
                                   {DW_CFA_restore_state},
                                   {DW_CFA_def_cfa_offset, 0xff, 0xff, 0xff, 0xff, 0x7f}};
    const std::vector<Buffer>& choices = below(16) ? usual : rare;
    append_bytes(instructions, choices[below(choices.size())]);
  }
  return instructions;
}

TEST_CASE("A quick rule is the one that libdw's row comes down to") {
  const Machine& machine = *find_machine(GENERATE(EM_X86_64, EM_AARCH64));
  Dice dice(1);
  size_t compared = 0;
  for (int round = 0; round < 3000; ++round) {
    dwarf::Fde fde{{1U << (dice.below(3)), dice.below(2) ? -8 : -4, machine.return_register},
                   Range::sized(dice.below(16), 32),
                   random_instructions(dice, machine, dice.below(10))};
    fde.cie.is_signal_frame = round % 50 == 0;
    if (round % 10) fde.cie.instructions = {DW_CFA_def_cfa, static_cast<u8>(machine.sp), 8};
    if (round % 3) append_bytes(fde.cie.instructions, Buffer{DW_CFA_offset | 16, 1});
    append_bytes(fde.cie.instructions, random_instructions(dice, machine, dice.below(2)));

    const FdeRows rows({&fde, 1}, machine);
    for (u64 offset = fde.code.begin; offset < fde.code.end; ++offset) {
      const std::optional<Rule> quick = quick_rule(fde, offset, machine);
      if (!quick) continue;
      CAPTURE(machine.id, round, offset, fde.cie.instructions, fde.instructions);
      const std::optional<dwarf::Row> row = rows.row_at(offset);
      REQUIRE((row && quick == Rule::reduce(*row, machine)));
      ++compared;
    }
  }
  CHECK(compared > 20'000);
}

}  // namespace
}  // namespace jitinject::unwind
