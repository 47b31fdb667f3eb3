#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "base/range.h"
#include "debuginfo/source_text.h"

namespace jitinject::debuginfo {

// Says where the generated code from one position on came from.
struct Segment {
  static constexpr u32 kNone = UINT32_MAX;

  Position generated;
  u32 source = kNone;
  Position original{};
  u32 name = kNone;
};

// The "mappings" of a source map. Decoded, they would take four times their size. So they stay
// text, and we note the decoder's state at the start of each block of segments.
class Mappings {
 public:
  struct Section {
    std::string_view text;  // It must outlive this.
    Position start;
    Range sources;  // the numbers that its own stand for
    Range names;
  };

  // In the order of their starts. Throws std::invalid_argument, with the cause.
  void add(Section section);

  // The last one of its line that starts at or before the position.
  std::optional<Segment> find(Position position) const;
  std::optional<Segment> first_in_line(u32 line) const;

  size_t block_count() const { return blocks_.size(); }
  // The block that find() would read. There must be one.
  size_t block_at(Position position) const;
  std::vector<Segment> segments_in(size_t block) const;

 private:
  // Each field of a segment is stored as a difference from the one before.
  struct State {
    u32 offset = 0;
    u32 line = 0;
    u32 column = 0;
    u32 source = 0;
    u32 original_line = 0;
    u32 original_column = 0;
    u32 name = 0;
  };
  struct Block {
    Position first;
    u32 section = 0;
    State state;
  };
  class Decoder;

  // False, with nothing added, if the segments of a line are out of order.
  bool add_blocks(const Section& section);
  static std::string sorted_text(const Section& section);

  std::vector<Section> sections_;
  std::deque<Block> blocks_;
  std::deque<std::string> sorted_texts_;
  Position last_;
};

}  // namespace jitinject::debuginfo
