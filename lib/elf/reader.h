#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "base/range.h"
#include "base/target.h"

struct Elf;

namespace jitinject::elf {

struct Symbol {
  std::string_view name;
  u64 address = 0;
  u64 size = 0;
  u8 type = STT_FUNC;
  u8 binding = STB_GLOBAL;
  u64 section_end = 0;  // an address
};

// A part of the file that is loaded.
struct Segment {
  Range offsets;
  u64 address = 0;
  bool executable = false;
};

// A word that the dynamic linker fills with a function's address.
struct Import {
  std::string_view name;  // empty if the function at `resolver` chooses it
  u64 slot = 0;
  u64 resolver = 0;
};

struct DebugLink {
  std::string_view name;
  u32 checksum = 0;
};

// A section's bytes as they lie in our private copy of the file.
struct StoredSection {
  MutableBytes bytes;
  bool is_compressed = false;  // SHF_COMPRESSED
  bool is_cut_short = false;   // The file ends before it does.
};

// An ELF file, read through libelf. One thread at a time may use it. Views last as long as it does.
class Reader {
 public:
  // Nothing if this is no ELF file. The descriptor may be closed afterwards.
  static std::optional<Reader> open(int descriptor);
  static std::optional<Reader> from_bytes(Buffer bytes);
  // The bytes must outlive the reader.
  static std::optional<Reader> in_memory(MutableBytes bytes);

  Elf* handle() const { return elf_.get(); }
  Bytes bytes() const;
  // Whether it ends before its section headers do, so that it seems to have no sections.
  bool is_cut_short() const;
  Target target() const;
  u64 entry_point() const;
  u64 first_code_address() const;
  std::vector<Segment> segments() const;
  // The bytes from this address to its segment's end. Empty if the file has none there.
  Bytes loaded_from(u64 address) const;
  std::optional<u64> eh_frame_hdr_address() const;

  // Empty if there is none.
  Bytes build_id() const;
  std::optional<DebugLink> debug_link() const;
  // Empty if there is none, or it has no bytes in this file.
  Bytes section(std::string_view name) const;
  std::optional<StoredSection> stored_section(std::string_view name) const;
  Range section_addresses(std::string_view name) const;

  // The functions and labels in code that SHT_SYMTAB or SHT_DYNSYM has, in the table's order. Each
  // name comes apart from its symbol, since finding where it ends takes longer than all the rest.
  using VisitSymbol = std::function<void(const Symbol& symbol, const char* name)>;
  void for_each_code_symbol(u32 table_type, const VisitSymbol& visit) const;
  std::vector<Import> imports() const;

 private:
  explicit Reader(Elf* elf);

  Buffer memory_;
  std::unique_ptr<Elf, int (*)(Elf*)> elf_;
};

}  // namespace jitinject::elf
