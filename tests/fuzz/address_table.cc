#include "fuzz.h"
#include "image/translator.h"

void jitinject::fuzz::try_address_table(Bytes input) {
  const image::AddressTable table = image::read_address_table(io::File::open(path_to(input)));
  const image::Translator translator(table);
  for (const image::AddressRow& row : table.rows) {
    for (const image::Location& location : translator.from_image(row.image_address))
      require(location.offset <= location.row.size);
    require(Range::sized(row.runtime_address, row.size).empty() ||
            !translator.from_runtime(row.runtime_address).empty());
  }
}
