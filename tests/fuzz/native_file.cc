// The names, lines and unwind rows of an ELF file.
#include "dso/dso_symbols.h"
#include "fuzz.h"
#include "unwind/frame.h"
#include "unwind/row_sources.h"

void jitinject::fuzz::try_native_file(Bytes input) {
  const unwind::Machine& machine = *unwind::find_machine(input.size() % 2 ? EM_AARCH64 : EM_X86_64);
  const auto places =
      std::make_shared<dso::SearchPaths>(dso::SearchPaths{.trust = {.force = true}});
  dso::Dso file({path_to(input), {}, machine.id, Range::everything()}, places);
  dso::DsoSymbols names(file);
  names.prepare_for(std::array<u64, 3>{0, 500, 1000});
  names.prepare_for_all();
  unwind::NativeRows rows(file, machine);

  const Bytes stack = input.first(std::min<size_t>(input.size(), 512));
  dwarf::Registers registers;
  for (unsigned number = 0; number < dwarf::Registers::kCount; ++number)
    registers.set(number, kPageSize);
  for (u64 offset = 0; offset < std::min<u64>(input.size(), 1024); offset += 5) {
    names.symbol_at(offset);
    names.places_at(offset);
    if (const unwind::Rule quick = rows.find({offset, false}, false).otherwise; quick.is_plain())
      unwind::Frame(machine, registers, {kPageSize, stack}, UINT64_MAX).follow(quick);
    const std::optional<dwarf::Row> row = rows.find({offset, false}, true).row;
    if (!row) continue;
    unwind::Frame(machine, registers, {kPageSize, stack}, UINT64_MAX).follow(*row);
    unwind::Frame(machine, registers, {kPageSize, stack}, UINT64_MAX)
        .follow(unwind::Rule::reduce(*row, machine));
  }
}
