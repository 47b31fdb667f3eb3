#include "elf/writer.h"

#include <algorithm>
#include <vector>

#include "base/append.h"

namespace jitinject::elf {
namespace {

struct Class32 {
  using Header = Elf32_Ehdr;
  using Segment = Elf32_Phdr;
  using SectionHeader = Elf32_Shdr;
  static constexpr u8 kClass = ELFCLASS32;
};
struct Class64 {
  using Header = Elf64_Ehdr;
  using Segment = Elf64_Phdr;
  using SectionHeader = Elf64_Shdr;
  static constexpr u8 kClass = ELFCLASS64;
};

constexpr u64 kNoteOffset = 384;

Buffer build_id_note(Bytes build_id) {
  Buffer note;
  append<Elf64_Nhdr>(note,
                     {sizeof ELF_NOTE_GNU, static_cast<u32>(build_id.size()), NT_GNU_BUILD_ID});
  append_c_string(note, ELF_NOTE_GNU);
  append_bytes(note, build_id);
  return note;
}

size_t index_of(const std::vector<Section>& sections, std::string_view name) {
  return std::ranges::find(sections, name, &Section::name) - sections.begin();
}

template <class Class>
void append_segment(Buffer& out, u32 type, u32 flags, Range place, u64 alignment) {
  typename Class::Segment segment{};
  segment.p_type = type;
  segment.p_flags = flags;
  segment.p_offset = segment.p_vaddr = segment.p_paddr = place.begin;
  segment.p_filesz = segment.p_memsz = place.size();
  segment.p_align = alignment;
  append<typename Class::Segment>(out, segment);
}

template <class Class>
Buffer segments_for(const std::vector<Section>& sections) {
  Range loaded{0, kFrontSize};
  for (const Section& section : sections) {
    if (section.flags & SHF_ALLOC) loaded.include(section.place);
  }
  Buffer out;
  append_segment<Class>(out, PT_LOAD, PF_R | PF_X, loaded, kPageSize);
  for (const Section& section : sections) {
    if (section.type == SHT_NOTE) append_segment<Class>(out, PT_NOTE, PF_R, section.place, 4);
    if (section.name == ".eh_frame_hdr")
      append_segment<Class>(out, PT_GNU_EH_FRAME, PF_R, section.place, 4);
  }
  return out;
}

template <class Class>
Buffer elf_header(Target target, size_t segments, u64 section_table, size_t sections) {
  typename Class::Header header{};
  std::memcpy(header.e_ident, ELFMAG, SELFMAG);
  header.e_ident[EI_CLASS] = Class::kClass;
  header.e_ident[EI_DATA] = ELFDATA2LSB;
  header.e_ident[EI_VERSION] = header.e_version = EV_CURRENT;
  header.e_type = ET_DYN;
  header.e_machine = target.machine;
  header.e_flags = target.machine == EM_ARM ? EF_ARM_EABI_VER5 : 0;
  header.e_phoff = header.e_ehsize = sizeof header;
  header.e_phentsize = sizeof(typename Class::Segment);
  header.e_phnum = segments;
  header.e_shoff = section_table;
  header.e_shentsize = sizeof(typename Class::SectionHeader);
  header.e_shnum = sections;
  header.e_shstrndx = sections - 1;
  return {object_bytes(header).begin(), object_bytes(header).end()};
}

template <class Class>
Headers make(Target target, std::span<const Section> given, Bytes build_id) {
  const Buffer note = build_id_note(build_id);
  const u64 back_offset = given.back().place.end;
  std::vector<Section> sections{
      {"", SHT_NULL, 0, {}, 0},
      {".note.gnu.build-id", SHT_NOTE, SHF_ALLOC, Range::sized(kNoteOffset, note.size()), 4}};
  sections.insert(sections.end(), given.begin(), given.end());
  sections.push_back({".shstrtab", SHT_STRTAB, 0, {}});

  Headers headers;
  std::vector<u32> name_offsets;
  for (const Section& section : sections) {
    name_offsets.push_back(headers.back.size());
    append_c_string(headers.back, section.name);
  }
  sections.back().place = Range::sized(back_offset, headers.back.size());
  const u64 table_offset = align_up(sections.back().place.end, 8);
  headers.back.resize(table_offset - back_offset);

  for (size_t index = 0; index < sections.size(); ++index) {
    const Section& section = sections[index];
    typename Class::SectionHeader header{};
    header.sh_name = name_offsets[index];
    header.sh_type = section.type;
    header.sh_flags = section.flags;
    header.sh_addr = section.flags & SHF_ALLOC ? section.place.begin : 0;
    header.sh_offset = section.place.begin;
    header.sh_size = section.place.size();
    header.sh_link = index_of(sections, section.link);
    header.sh_info = section.type == SHT_SYMTAB ? 1 : 0;  // the first global symbol
    header.sh_addralign = section.alignment;
    header.sh_entsize = section.entry_size;
    append<typename Class::SectionHeader>(headers.back, header);
  }

  const Buffer segments = segments_for<Class>(sections);
  headers.front = elf_header<Class>(target, segments.size() / sizeof(typename Class::Segment),
                                    table_offset, sections.size());
  append_bytes(headers.front, segments);
  headers.front.resize(kNoteOffset);
  append_bytes(headers.front, note);
  return headers;
}

template <class Symbol>
void append_symbol(Buffer& table, u32 name_offset, Range code, u16 section) {
  Symbol symbol{};
  symbol.st_name = name_offset;
  symbol.st_info = ELF64_ST_INFO(STB_GLOBAL, STT_FUNC);
  symbol.st_shndx = section;
  symbol.st_value = code.begin;
  symbol.st_size = code.size();
  append<Symbol>(table, symbol);
}

}  // namespace

Headers make_headers(Target target, std::span<const Section> sections, Bytes build_id) {
  return target.word_size == 4 ? make<Class32>(target, sections, build_id)
                               : make<Class64>(target, sections, build_id);
}

size_t symbol_size(Target target) {
  return target.word_size == 4 ? sizeof(Elf32_Sym) : sizeof(Elf64_Sym);
}

void append_function_symbol(Buffer& table, Target target, u32 name_offset, Range code,
                            u16 section) {
  if (target.word_size == 4) {
    append_symbol<Elf32_Sym>(table, name_offset, code, section);
  } else {
    append_symbol<Elf64_Sym>(table, name_offset, code, section);
  }
}

}  // namespace jitinject::elf
