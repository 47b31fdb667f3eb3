#pragma once

#include <span>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "base/debug_data.h"
#include "base/range.h"

namespace jitinject::dwarf {

// A DWARF 4 compilation unit that gives the lines of some functions. Readers differ in how they
// find the unit for an address, so it has a range in both .debug_info and .debug_aranges.
class LineUnit {
 public:
  explicit LineUnit(size_t word_size) : word_size_(word_size) {}

  // In address order. `rows` is not empty, and its file names outlive this unit.
  void add_function(std::string_view name, Range code, std::span<const SourceLine> rows);

  // Its parts of the three sections. All are empty if it has no function.
  struct Sections {
    Buffer line;
    Buffer info;
    Buffer aranges;

    // Points the parts at one another, once their offsets in the sections are known.
    void link(u32 line_offset, u32 info_offset);
  };
  Sections finish() const;

  // The .debug_abbrev that all units share.
  static Buffer abbreviations();

 private:
  u64 file_number(std::string_view file);
  void append_row(u64 address_advance, i64 line_advance);

  size_t word_size_;
  Range code_;
  std::vector<std::string_view> files_;
  std::unordered_map<std::string_view, u64> file_numbers_;
  Buffer program_;
  Buffer entries_;
};

}  // namespace jitinject::dwarf
