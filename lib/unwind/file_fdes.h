#pragma once

#include <memory>
#include <mutex>
#include <unordered_map>

#include "dwarf/cfi_parser.h"
#include "elf/debug_sections.h"
#include "elf/reader.h"

namespace jitinject::unwind {

// The FDEs in one section of an ELF file, which must outlive this. Any thread may ask.
class FileFdes {
 public:
  static std::unique_ptr<FileFdes> of_eh_frame(const elf::Reader& file);
  static std::unique_ptr<FileFdes> of_debug_frame(const elf::Reader& file);

  // Null if there is none. Its code is given in addresses.
  std::shared_ptr<const dwarf::Fde> fde_at(u64 address);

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

  FileFdes(const dwarf::CfiSection& section, size_t word_size, const Header& header);

  static Header read_header(const elf::Reader& file);
  Place place_at(size_t index) const;

  std::shared_ptr<const elf::DebugSections> inflated_;  // null for .eh_frame
  Header header_;
  std::vector<Place> places_;  // by address, where the linker made no table

  std::mutex mutex_;  // for the rest
  dwarf::CfiParser parser_;
  // By offset, and null if it is damaged. A hot function is asked about for each of its
  // instructions.
  std::unordered_map<u64, std::shared_ptr<const dwarf::Fde>> parsed_;
};

}  // namespace jitinject::unwind
