#pragma once

#include <optional>

#include "dwarf/frame_reader.h"

namespace jitinject::dwarf {

// A stretch of .eh_frame, with its rows of the search table in .eh_frame_hdr.
class FrameTable {
 public:
  static constexpr u64 kHeaderSize = 12;
  static constexpr u64 kRowSize = 8;
  static constexpr u64 kTerminatorSize = 4;

  // In address order.
  void add(const FrameRules& frame, u64 function_address);

  size_t size() const { return entries_.size(); }
  size_t row_count() const { return frames_.size(); }

  // Both are relative to where they are, so they can be made only once that is known.
  Buffer entries_at(u64 address) const;
  Buffer rows_for(u64 entries_address, u64 header_address) const;

  // The start of .eh_frame_hdr, before the rows.
  static Buffer header(u64 header_address, u64 eh_frame_address, u32 row_count);

 private:
  struct Frame {
    u64 code_address;
    size_t offset;
  };

  void add_common(const CommonRules& rules);
  void close_entry(size_t offset);

  Buffer entries_;
  std::vector<Frame> frames_;
  // A runtime gives all its functions the same CIE, so remembering one is enough.
  std::optional<CommonRules> last_common_;
  size_t last_common_offset_ = 0;
};

}  // namespace jitinject::dwarf
