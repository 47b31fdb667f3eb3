#pragma once

#include "unwind/fde_rows.h"

namespace jitinject::unwind {

// The rows in one section of an ELF file, which must outlive this. For one thread.
class FileRows {
 public:
  static FileRows of_eh_frame(const elf::Reader& file);
  static FileRows of_debug_frame(const elf::Reader& file);

  std::optional<dwarf::Row> row_at(u64 address, const Machine& machine);

 private:
  // What .eh_frame_hdr has for an FDE, as distances from itself.
  struct TableRow {
    i32 code;
    i32 fde;
  };
  struct Header {
    u64 address = 0;
    u64 eh_frame_address = 0;
    Bytes table;
  };
  struct Place {
    u64 code_address;
    u64 offset;
  };

  FileRows(const dwarf::CfiSection& section, size_t word_size, const Header& header);

  static Header read_header(const elf::Reader& file);
  Place place_at(size_t index) const;
  std::optional<dwarf::Fde> last_fde_up_to(u64 address);

  dwarf::CfiParser parser_;
  Header header_;
  std::vector<Place> places_;  // by address, where the linker made no table
};

}  // namespace jitinject::unwind
