#include "elf/reader.h"

#include <elfutils/libdwelf.h>
#include <gelf.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>

#include "base/exhaustion.h"

namespace jitinject::elf {
namespace {

bool start_libelf() {
  static const bool is_usable = elf_version(EV_CURRENT) != EV_NONE;
  return is_usable;
}

// The first section for which matches(header) holds, or null.
template <class Predicate>
Elf_Scn* find_section(Elf* elf, GElf_Shdr& header, const Predicate& matches) {
  for (Elf_Scn* section = elf_nextscn(elf, nullptr); section; section = elf_nextscn(elf, section)) {
    if (gelf_getshdr(section, &header) && matches(header)) return section;
  }
  return nullptr;
}

Elf_Scn* find_named(Elf* elf, GElf_Shdr& header, std::string_view name) {
  size_t names = 0;
  if (elf_getshdrstrndx(elf, &names) != 0) return nullptr;
  return find_section(elf, header, [&](const GElf_Shdr& candidate) {
    const char* its_name = elf_strptr(elf, names, candidate.sh_name);
    return its_name && name == its_name;
  });
}

GElf_Ehdr header_of(Elf* elf) {
  GElf_Ehdr header{};
  gelf_getehdr(elf, &header);
  return header;
}

// Null if the section has no bytes that can be read.
const Elf_Data* inflated_data(Elf_Scn* section) {
  GElf_Shdr header{};
  if (!gelf_getshdr(section, &header)) return nullptr;
  if ((header.sh_flags & SHF_COMPRESSED) && elf_compress(section, 0, 0) < 0) return nullptr;
  const Elf_Data* data = elf_getdata(section, nullptr);
  return data && data->d_buf ? data : nullptr;
}

// A string table, up to its last NUL.
std::string_view strings_of(Elf* elf, size_t section) {
  const Elf_Data* data = inflated_data(elf_getscn(elf, section));
  if (!data) return {};
  const std::string_view strings(static_cast<const char*>(data->d_buf), data->d_size);
  return strings.substr(0, strings.rfind('\0') + 1);
}

// By section number. Nothing for a section that is not code.
std::vector<std::optional<u64>> ends_of_code(Elf* elf) {
  std::vector<std::optional<u64>> ends;
  for (GElf_Shdr header{}; gelf_getshdr(elf_getscn(elf, ends.size()), &header);) {
    ends.emplace_back();
    if (header.sh_flags & SHF_EXECINSTR)
      ends.back() = saturating_add(header.sh_addr, header.sh_size);
  }
  return ends;
}

// libelf takes a lock for each symbol, name and section that it is asked for. So this goes through
// the whole table, which libelf has put into our byte order.
template <class Entry>
void visit_entries(Elf* elf, const Elf_Data& table, std::string_view strings,
                   const Reader::VisitSymbol& visit) {
  const std::vector<std::optional<u64>> ends = ends_of_code(elf);
  for (size_t at = 0; at + sizeof(Entry) <= table.d_size; at += sizeof(Entry)) {
    const auto entry = load<Entry>(static_cast<const u8*>(table.d_buf) + at);
    const u8 type = GELF_ST_TYPE(entry.st_info);
    if (type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_NOTYPE) continue;
    if (entry.st_name >= strings.size() || entry.st_shndx >= ends.size()) continue;
    if (const std::optional<u64>& end = ends[entry.st_shndx]) {
      visit({{},
             entry.st_value,
             entry.st_size,
             type,
             static_cast<u8>(GELF_ST_BIND(entry.st_info)),
             *end},
            &strings[entry.st_name]);
    }
  }
}

}  // namespace

Reader::Reader(Elf* elf) : elf_(elf, elf_end) {}

std::optional<Reader> Reader::open(int descriptor) {
  // Stock perf leaves more small files than a process may map.
  constexpr off_t kWorthMapping = 64 * kKiB;
  struct stat status{};
  if (!start_libelf() || fstat(descriptor, &status) != 0) return std::nullopt;
  const Elf_Cmd how = status.st_size < kWorthMapping ? ELF_C_READ : ELF_C_READ_MMAP_PRIVATE;
  errno = 0;
  Reader reader(elf_begin(descriptor, how, nullptr));
  if (elf_kind(reader.handle()) != ELF_K_ELF || elf_cntl(reader.handle(), ELF_C_FDREAD) != 0) {
    throw_if_exhausted(errno);
    return std::nullopt;
  }
  return reader;
}

std::optional<Reader> Reader::from_bytes(Buffer bytes) {
  std::optional<Reader> reader = in_memory(bytes);
  if (reader) reader->memory_ = std::move(bytes);
  return reader;
}

std::optional<Reader> Reader::in_memory(MutableBytes bytes) {
  if (!start_libelf()) return std::nullopt;
  Reader reader(elf_memory(reinterpret_cast<char*>(bytes.data()), bytes.size()));
  if (elf_kind(reader.handle()) != ELF_K_ELF) return std::nullopt;
  return reader;
}

Bytes Reader::bytes() const {
  size_t size = 0;
  const char* start = elf_rawfile(handle(), &size);
  return {reinterpret_cast<const u8*>(start), size};
}

bool Reader::is_cut_short() const {
  const GElf_Ehdr header = header_of(handle());
  return saturating_add(header.e_shoff, u64{header.e_shnum} * header.e_shentsize) > bytes().size();
}

Target Reader::target() const {
  const GElf_Ehdr header = header_of(handle());
  return {header.e_machine, header.e_ident[EI_CLASS] == ELFCLASS32 ? u8{4} : u8{8}};
}

u64 Reader::entry_point() const { return header_of(handle()).e_entry; }

u64 Reader::first_code_address() const {
  u64 first = UINT64_MAX;
  GElf_Shdr header{};
  find_section(handle(), header, [&](const GElf_Shdr& section) {
    if (section.sh_flags & SHF_EXECINSTR) first = std::min<u64>(first, section.sh_addr);
    return false;
  });
  return first;
}

std::vector<Segment> Reader::segments() const {
  std::vector<Segment> segments;
  GElf_Phdr header{};
  for (int index = 0; gelf_getphdr(handle(), index, &header); ++index) {
    if (header.p_type != PT_LOAD) continue;
    segments.push_back({Range::sized(header.p_offset, header.p_filesz), header.p_vaddr,
                        (header.p_flags & PF_X) != 0});
  }
  return segments;
}

Bytes Reader::loaded_from(u64 address) const {
  for (const Segment& segment : segments()) {
    if (!Range::sized(segment.address, segment.offsets.size()).contains(address)) continue;
    Range offsets{segment.offsets.begin + (address - segment.address), segment.offsets.end};
    offsets.intersect({0, bytes().size()});
    if (!offsets.empty()) return bytes().subspan(offsets.begin, offsets.size());
  }
  return {};
}

std::optional<u64> Reader::eh_frame_hdr_address() const {
  GElf_Phdr header{};
  for (int index = 0; gelf_getphdr(handle(), index, &header); ++index) {
    if (header.p_type == PT_GNU_EH_FRAME) return header.p_vaddr;
  }
  return std::nullopt;
}

Bytes Reader::build_id() const {
  const void* id = nullptr;
  const ssize_t size = dwelf_elf_gnu_build_id(handle(), &id);
  return size > 0 ? Bytes(static_cast<const u8*>(id), size) : Bytes{};
}

std::optional<DebugLink> Reader::debug_link() const {
  GElf_Word checksum = 0;
  const char* name = dwelf_elf_gnu_debuglink(handle(), &checksum);
  return name ? std::optional(DebugLink{name, checksum}) : std::nullopt;
}

Bytes Reader::section(std::string_view name) const {
  GElf_Shdr header{};
  const Elf_Data* data = elf_getdata(find_named(handle(), header, name), nullptr);
  if (!data || !data->d_buf) return {};
  return {static_cast<const u8*>(data->d_buf), data->d_size};
}

std::optional<StoredSection> Reader::stored_section(std::string_view name) const {
  GElf_Shdr header{};
  if (!find_named(handle(), header, name) || header.sh_type == SHT_NOBITS) return std::nullopt;
  size_t size = 0;
  u8* start = reinterpret_cast<u8*>(elf_rawfile(handle(), &size));
  if (saturating_add(header.sh_offset, header.sh_size) > size)
    return StoredSection{.is_cut_short = true};
  return StoredSection{{start + header.sh_offset, header.sh_size},
                       (header.sh_flags & SHF_COMPRESSED) != 0};
}

Range Reader::section_addresses(std::string_view name) const {
  GElf_Shdr header{};
  if (!find_named(handle(), header, name)) return {};
  return Range::sized(header.sh_addr, header.sh_size);
}

void Reader::for_each_code_symbol(u32 table_type, const VisitSymbol& visit) const {
  GElf_Shdr header{};
  const auto is_table = [&](const GElf_Shdr& candidate) { return candidate.sh_type == table_type; };
  const Elf_Data* table = inflated_data(find_section(handle(), header, is_table));
  if (!table || table->d_type != ELF_T_SYM) return;
  const auto go = target().word_size == 4 ? visit_entries<Elf32_Sym> : visit_entries<Elf64_Sym>;
  go(handle(), *table, strings_of(handle(), header.sh_link), visit);
}

std::vector<Import> Reader::imports() const {
  std::vector<Import> imports;
  for (const std::string_view name : {".rela.plt", ".rela.dyn"}) {
    GElf_Shdr header{};
    Elf_Data* relocations = elf_getdata(find_named(handle(), header, name), nullptr);
    Elf_Scn* table = elf_getscn(handle(), header.sh_link);
    if (!relocations || !gelf_getshdr(table, &header)) continue;
    Elf_Data* symbols = elf_getdata(table, nullptr);

    GElf_Rela relocation{};
    for (int index = 0; gelf_getrela(relocations, index, &relocation); ++index) {
      const u32 type = GELF_R_TYPE(relocation.r_info);
      const auto number = static_cast<int>(GELF_R_SYM(relocation.r_info));
      if (GElf_Sym symbol{}; number != 0 && gelf_getsym(symbols, number, &symbol)) {
        if (const char* text = elf_strptr(handle(), header.sh_link, symbol.st_name))
          imports.push_back({text, relocation.r_offset});
      } else if (type == R_X86_64_IRELATIVE || type == R_AARCH64_IRELATIVE) {
        imports.push_back({{}, relocation.r_offset, static_cast<u64>(relocation.r_addend)});
      }
    }
  }
  return imports;
}

}  // namespace jitinject::elf
