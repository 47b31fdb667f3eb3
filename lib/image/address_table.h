// The section that leads from an image's functions back to where they ran.
// It is stored by users, so a change needs a new version; see docs/formats.md.
#pragma once

#include <memory>
#include <vector>

#include "elf/reader.h"
#include "io/file.h"

namespace jitinject::image {

constexpr std::string_view kAddressSection = ".jitinject.addresses";
constexpr u32 kAddressTableVersion = 1;

struct AddressTableHeader {
  u32 version = kAddressTableVersion;
  u32 row_size = 0;
  u64 window = 0;  // where the output maps the image, or 0 if no address was moved
};

// One for each defined symbol, in the same order.
struct AddressRow {
  u64 image_address = 0;
  u64 runtime_address = 0;
  u64 load_time = 0;  // 0 if unknown
  u32 size = 0;
  u32 pid = 0;
};
static_assert(sizeof(AddressTableHeader) == 16 && sizeof(AddressRow) == 32);

struct AddressTable {
  u64 window = 0;
  std::vector<AddressRow> rows;
  std::vector<std::string_view> names;
  std::shared_ptr<const elf::Reader> image;  // which holds the names
};

// Throws unless `file` is an image of ours.
AddressTable read_address_table(const io::File& file);

}  // namespace jitinject::image
