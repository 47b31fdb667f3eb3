#pragma once

#include <atomic>
#include <compare>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/mapped_bytes.h"

namespace jitinject::debuginfo {

// Both count from 1, and a column counts UTF-16 code units, as in V8.
struct Position {
  u32 line = 0;
  u32 column = 0;

  u64 key() const { return (u64{line} << 32) | column; }
  auto operator<=>(const Position& other) const { return key() <=> other.key(); }
  bool operator==(const Position&) const = default;
};

// A file's text in UTF-8, cut into lines as JavaScript does it.
class SourceText {
 public:
  explicit SourceText(std::string text);

  // Frees the text of a large bundle, if this file has the same. Only the part that was last asked
  // for then takes memory.
  void read_again_from(const io::File& file);

  std::string_view text() const { return mapped_ ? as_text(mapped_->bytes()) : text_; }
  // Nothing if the text has no such line, or the line ends earlier.
  std::optional<size_t> offset_of(Position position) const;
  Position position_of(size_t offset) const;
  // How many UTF-16 code units come before it, which is how V8 counts offsets.
  std::optional<u32> index_of(Position position) const;
  // The line whose text lies exactly between two such indexes.
  std::optional<u32> line_between(u32 first, u32 end) const;
  // Without their ends.
  std::vector<std::string_view> lines() const;

 private:
  // Up to the next anchor, each byte is a column.
  struct Anchor {
    Position position;
    u32 offset = 0;
    u32 index = 0;
  };

  std::string text_;
  std::unique_ptr<io::MappedBytes> mapped_;
  mutable std::atomic<u64> last_region_ = 0;
  std::vector<Anchor> anchors_;  // at each line's start, and after each character beyond ASCII
};

}  // namespace jitinject::debuginfo
