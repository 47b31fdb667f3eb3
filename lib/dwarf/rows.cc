#include "dwarf/rows.h"

#include <elfutils/libdw.h>

#include <cstdlib>
#include <span>

namespace jitinject::dwarf {
namespace {

Expression copy_of(const Dwarf_Op* operations, size_t count) {
  Expression expression;
  expression.reserve(count);
  for (const Dwarf_Op& operation : std::span(operations, count))
    expression.push_back({operation.atom, operation.number, operation.number2, operation.offset});
  return expression;
}

std::optional<Row> read_row(Dwarf_Frame* frame, unsigned register_count) {
  Row row;
  Dwarf_Op* operations = nullptr;
  size_t count = 0;
  row.return_register = dwarf_frame_info(frame, nullptr, nullptr, &row.is_signal_frame);
  if (row.return_register >= Registers::kCount) return std::nullopt;
  if (dwarf_frame_cfa(frame, &operations, &count) != 0) return std::nullopt;
  row.cfa = copy_of(operations, count);
  row.saved.reserve(8);

  for (unsigned number = 0; number < std::max(register_count, row.return_register + 1); ++number) {
    std::array<Dwarf_Op, 3> room{};
    if (dwarf_frame_register(frame, static_cast<int>(number), room.data(), &operations, &count))
      return std::nullopt;
    if (count > 0) row.saved.push_back({number, copy_of(operations, count)});
    const bool is_undefined = count == 0 && operations;
    row.is_root |= is_undefined && number == row.return_register;
  }
  return row;
}

}  // namespace

RowTable RowTable::of_eh_frame(Elf* elf) {
  RowTable rows;
  rows.table_ = {dwarf_getcfi_elf(elf), dwarf_cfi_end};
  return rows;
}

std::optional<Row> RowTable::row_at(u64 address, unsigned register_count) const {
  Dwarf_Frame* frame = nullptr;
  if (!table_ || dwarf_cfi_addrframe(table_.get(), address, &frame) != 0) return std::nullopt;
  const std::unique_ptr<Dwarf_Frame, void (*)(void*)> owner(frame, std::free);
  return read_row(frame, register_count);
}

}  // namespace jitinject::dwarf
