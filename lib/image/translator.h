#pragma once

#include "image/address_table.h"
#include "model/span_index.h"

namespace jitinject::image {

struct Location {
  AddressRow row;
  std::string_view name;
  u64 offset = 0;  // into the function
};

// Looks addresses up in an image's address table, in either direction.
class Translator {
 public:
  explicit Translator(AddressTable table);

  // Takes an address within the image, or within its mapping in the output. There is more than one
  // result only for a function that moved often.
  std::vector<Location> from_image(u64 address) const;
  // Every function that was at this address in any process.
  std::vector<Location> from_runtime(u64 address) const;

 private:
  AddressTable table_;
  model::SpanIndex by_runtime_;
};

}  // namespace jitinject::image
