#pragma once

#include <optional>

#include "dwarf/eh_frame_reader.h"

namespace jitinject::dwarf {

// A stretch of .eh_frame, with its rows of the search table in .eh_frame_hdr.
class EhFrameWriter {
 public:
  static constexpr u64 kHeaderSize = 12;
  static constexpr u64 kRowSize = 8;
  static constexpr u64 kTerminatorSize = 4;

  // In address order.
  void add(const Fde& fde, u64 function_address);

  size_t size() const { return entries_.size(); }
  size_t row_count() const { return fdes_.size(); }

  // Both are relative to where they are, so they can be made only once that is known.
  Buffer entries_at(u64 address) const;
  Buffer rows_for(u64 entries_address, u64 header_address) const;

  // The start of .eh_frame_hdr, before the rows.
  static Buffer header(u64 header_address, u64 eh_frame_address, u32 row_count);

 private:
  struct FdePlace {
    u64 code_address;
    size_t offset;
  };

  void add_cie(const Cie& rules);
  void close_entry(size_t offset);

  Buffer entries_;
  std::vector<FdePlace> fdes_;
  // A runtime gives all its functions the same CIE, so remembering one is enough.
  std::optional<Cie> last_cie_;
  size_t last_cie_offset_ = 0;
};

}  // namespace jitinject::dwarf
