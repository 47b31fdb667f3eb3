#pragma once

#include "dwarf/line_program.h"

namespace jitinject::dwarf {

// The DW_AT_producer of an image's units. Its number is the version of what they hold. Those of
// version 1 have no producer, and no declarations or inlined calls.
constexpr std::string_view kProducer = "jitinject debug info 2";

// A DWARF 4 compilation unit that describes some JIT functions. Readers differ in how they find the
// unit for an address, so it has a range in both .debug_info and .debug_aranges.
class CompileUnit {
 public:
  explicit CompileUnit(size_t word_size) : word_size_(word_size), lines_(word_size) {}

  // In address order. `info` has rows, and what it refers to outlives this unit.
  void add_function(std::string_view symbol, Range code, const DebugInfo& info);

  // Its parts of the three sections. All are empty if it has no function.
  struct Sections {
    Buffer line;
    Buffer info;
    Buffer aranges;

    // Points the parts at one another, once their offsets in the sections are known.
    void link(u32 line_offset, u32 info_offset);
  };
  Sections finish() &&;

  // The .debug_abbrev that all units share.
  static Buffer abbreviations();

 private:
  void begin(std::string_view name);
  void append_range(Range code);
  void add_abstract_function(const Declaration& declaration);
  void add_inlined_calls(Range code, const DebugInfo& info);

  size_t word_size_;
  LineProgram lines_;
  Range code_;
  Buffer info_;
  size_t range_field_ = 0;                                        // of the unit's own entry
  std::unordered_map<const Declaration*, u32> abstract_entries_;  // their offsets
};

}  // namespace jitinject::dwarf
