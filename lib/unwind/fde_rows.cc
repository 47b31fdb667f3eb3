#include "unwind/fde_rows.h"

#include "base/append.h"
#include "dwarf/eh_frame_writer.h"
#include "elf/writer.h"

namespace jitinject::unwind {
namespace {

// libdw reads rows only from ELF files, so a function gets one, with its code at address 0.
std::optional<elf::Reader> as_elf(std::span<const dwarf::Fde> fdes, const Machine& machine) {
  dwarf::EhFrameWriter table;
  for (const dwarf::Fde& fde : fdes) table.add(fde, 0);
  Buffer entries = table.entries_at(elf::kFrontSize);
  append<u32>(entries, 0);

  const std::array sections{elf::Section{".eh_frame", SHT_PROGBITS, SHF_ALLOC,
                                         Range::sized(elf::kFrontSize, entries.size()), 8}};
  auto [file, back] = elf::make_headers({machine.id, 8}, sections, {});
  file.resize(elf::kFrontSize);
  append_bytes(file, entries);
  append_bytes(file, back);
  return elf::Reader::from_bytes(std::move(file));
}

}  // namespace

FdeRows::FdeRows(std::span<const dwarf::Fde> fdes, const Machine& machine)
    : elf_(as_elf(fdes, machine)), register_count_(machine.ip) {
  if (elf_) rows_ = dwarf::RowTable::of_eh_frame(elf_->handle());
}

std::optional<dwarf::Row> row_in(dwarf::Fde fde, u64 address, const Machine& machine) {
  const u64 offset = address - fde.code.begin;
  fde.code = {0, fde.code.size()};
  return FdeRows({&fde, 1}, machine).row_at(offset);
}

}  // namespace jitinject::unwind
