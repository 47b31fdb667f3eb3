#pragma once

#include <span>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "base/debug_data.h"
#include "base/range.h"

namespace jitinject::dwarf {

// One unit's part of .debug_line, as in DWARF 4, section 6.2. File names must outlive it.
class LineProgram {
 public:
  explicit LineProgram(size_t word_size) : word_size_(word_size) {}

  // Counts from 1.
  u64 file_number(std::string_view file);
  // `rows` is not empty.
  void add_sequence(Range code, std::span<const SourceLine> rows);
  Buffer finish() const;

 private:
  void append_row(u64 address_advance, i64 line_advance);

  size_t word_size_;
  std::vector<std::string_view> files_;
  std::unordered_map<std::string_view, u64> file_numbers_;
  Buffer program_;
};

}  // namespace jitinject::dwarf
