// Reads the entries of .eh_frame and .debug_frame. libdw is given no instructions but those that
// have passed here, since it would allocate whatever they ask for.
#pragma once

#include <functional>
#include <map>
#include <optional>

#include "base/cursor.h"
#include "base/range.h"

namespace jitinject::dwarf {

// Personality routines and exception tables are left out: they point outside the code.
struct Cie {
  u64 code_alignment = 0;
  i64 data_alignment = 0;
  u64 return_register = 0;
  bool is_signal_frame = false;
  Buffer instructions;

  bool operator==(const Cie&) const = default;
};

struct Fde {
  Cie cie;
  Range code;  // offsets into the function
  Buffer instructions;
};

struct CfiSection {
  Bytes bytes;
  u64 address = 0;  // that its relative pointers assume it has
  bool is_debug_frame = false;
};

// For one thread. The section's bytes must outlive it.
class CfiParser {
 public:
  // `code` is the function's, or everything, which gives FDEs with addresses for offsets.
  CfiParser(const CfiSection& section, Range code, size_t word_size)
      : section_(section), code_(code), word_size_(word_size) {}

  // Nothing if it is damaged, past a limit, or describes other code.
  std::optional<Fde> fde_at(u64 offset);
  // Each that fde_at() would give, up to the first entry that cannot be read.
  void for_each_fde(const std::function<void(u64 offset, Fde fde)>& visit);

 private:
  struct Entry;
  struct ParsedCie {
    Cie rules;
    u8 pointer_encoding = 0;
    bool has_augmentation_data = false;
  };

  std::optional<Entry> entry_at(u64 offset) const;
  std::optional<ParsedCie> read_cie(u64 offset) const;
  std::optional<Fde> read_fde(const Entry& entry);
  u64 read_number(Cursor& cursor, u8 encoding) const;
  u64 read_code_offset(Cursor& cursor, u8 encoding) const;
  Buffer copy_instructions(Cursor& cursor, const ParsedCie& cie, u64 location) const;

  CfiSection section_;
  Range code_;
  size_t word_size_;
  std::map<u64, std::optional<ParsedCie>> cies_;  // by offset
};

}  // namespace jitinject::dwarf
