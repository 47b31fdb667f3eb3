#pragma once

#include "dwarf/frame_writer.h"
#include "dwarf/line_unit.h"
#include "image/address_table.h"
#include "image/digest.h"
#include "model/functions.h"

namespace jitinject::image {

// Some neighbouring functions of an image, and their part of each of its sections.
struct Shard {
  std::vector<AddressRow> rows;
  std::vector<model::FunctionId> functions;

  Buffer names;  // each with its NUL
  dwarf::FrameTable frames;
  dwarf::LineUnit::Sections lines;
  Digest digest{};

  // Writes the functions' code to its place in `file`, and fills in all else from the first two.
  // `scratch` is for reuse.
  void gather(const model::Functions& source, size_t word_size, const io::File& file,
              Buffer& scratch);
};

}  // namespace jitinject::image
