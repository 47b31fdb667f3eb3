// .wasmtime.addrmap, which says from which byte of the .wasm file each machine instruction came.
// docs/formats.md describes its two formats.
#pragma once

#include <optional>
#include <vector>

#include "base/range.h"

namespace jitinject::wasm {

class AddressMap {
 public:
  struct Entry {
    u32 offset = 0;    // in .text
    u32 position = 0;  // in the module or component that was compiled
  };

  // Nothing if its format is unknown. The section outlives the result.
  static std::optional<AddressMap> read(Bytes section);

  // Those that start in this part of .text and have a position, by rising offset. It decodes little
  // more than those.
  std::vector<Entry> entries_in(Range text) const;

 private:
  class Collector;

  AddressMap(u32 count, Bytes index, Bytes contents, bool has_blocks)
      : count_(count), index_(index), contents_(contents), has_blocks_(has_blocks) {}

  u32 last_row_before(u64 offset) const;
  bool read_block(u32 block, Collector& collector) const;

  u32 count_;
  Bytes index_;  // a row for each entry or block, which starts with its offset
  Bytes contents_;
  bool has_blocks_;
};

}  // namespace jitinject::wasm
