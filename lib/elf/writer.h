// Lays out the headers of a shared object in which each address equals its file offset.
// libelf's elf_update() is not used: it writes serially, and fills holes.
#pragma once

#include <span>
#include <string_view>

#include "base/range.h"
#include "base/target.h"

namespace jitinject::elf {

struct Section {
  std::string_view name;
  u32 type = SHT_PROGBITS;
  u64 flags = 0;
  Range place;
  u64 alignment = 1;
  u64 entry_size = 0;
  std::string_view link;
};

// The ELF header, program headers and build-id note fit in this much.
constexpr u64 kFrontSize = 512;
// The first of the caller's sections has this index.
constexpr u16 kFirstSectionIndex = 2;

struct Headers {
  Buffer front;  // belongs at offset 0
  Buffer back;   // belongs right after the last section
};

// `sections` are in file order, the allocated ones first. One segment loads all of those.
Headers make_headers(Target target, std::span<const Section> sections, Bytes build_id);

size_t symbol_size(Target target);
void append_function_symbol(Buffer& table, Target target, u32 name_offset, Range code, u16 section);

}  // namespace jitinject::elf
