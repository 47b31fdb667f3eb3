#include "image/address_table.h"

#include <fmt/format.h>

#include "base/cursor.h"
#include "base/error.h"

namespace jitinject::image {

AddressTable read_address_table(const io::File& file) {
  std::optional<elf::Reader> opened = elf::Reader::open(file.descriptor());
  if (!opened) throw Error(file.name(), "not an ELF file");
  const auto elf = std::make_shared<const elf::Reader>(std::move(*opened));
  Cursor cursor(elf->section(kAddressSection));
  const auto header = cursor.read<AddressTableHeader>();
  if (!cursor.ok())
    throw Error(file.name(), "no address table: not an image of jitinject's, or cut short");
  if (header.version != kAddressTableVersion) {
    throw Error(file.name(),
                fmt::format("its address table has version {}, which needs a newer jitinject",
                            header.version));
  }

  AddressTable table{header.window, {}, {}, elf};
  elf->for_each_code_symbol(SHT_SYMTAB, [&](const elf::Symbol& symbol, const char* name) {
    const auto row = Cursor(cursor.take(header.row_size)).read<AddressRow>();
    if (row.image_address != symbol.address) cursor.fail();
    table.rows.push_back(row);
    table.names.emplace_back(name);
  });
  if (!cursor.ok() || cursor.remaining() > 0) {
    throw Error(file.name(), "its address table does not match its symbols");
  }
  return table;
}

}  // namespace jitinject::image
