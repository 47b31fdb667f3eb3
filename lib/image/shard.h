#pragma once

#include "debuginfo/provider.h"
#include "dwarf/compile_unit.h"
#include "dwarf/eh_frame_writer.h"
#include "image/address_table.h"
#include "image/digest.h"

namespace jitinject::image {

// Some neighbouring functions of an image, and their part of each of its sections.
struct Shard {
  std::vector<AddressRow> rows;
  std::vector<model::FunctionId> functions;

  Buffer names;  // each with its NUL
  dwarf::EhFrameWriter frames;
  dwarf::CompileUnit::Sections lines;
  Digest digest{};

  // An alias has the place, and so the contents, of the row before it.
  bool is_alias(size_t row) const {
    return row > 0 && rows[row].image_address == rows[row - 1].image_address;
  }

  // Writes the functions' code to its place in `file`, and fills in all else from the first two.
  // `scratch` is for reuse.
  void gather(const debuginfo::Provider& source, dwarf::EhFrameReader& frame_reader,
              size_t word_size, const io::File& file, Buffer& scratch);
};

}  // namespace jitinject::image
