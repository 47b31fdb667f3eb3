#include "elf/reader.h"

#include <elfutils/libdwelf.h>
#include <gelf.h>
#include <sys/stat.h>
#include <zstd.h>

#include <cerrno>

#include "base/exhaustion.h"
#include "base/limits.h"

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

}  // namespace

Reader::Reader(Buffer memory, Elf* elf) : memory_(std::move(memory)), elf_(elf, elf_end) {}

std::optional<Reader> Reader::open(int descriptor) {
  // Stock perf leaves more small files than a process may map.
  constexpr off_t kWorthMapping = 64 * kKiB;
  struct stat status{};
  if (!start_libelf() || fstat(descriptor, &status) != 0) return std::nullopt;
  const Elf_Cmd how = status.st_size < kWorthMapping ? ELF_C_READ : ELF_C_READ_MMAP_PRIVATE;
  errno = 0;
  Reader reader({}, elf_begin(descriptor, how, nullptr));
  if (elf_kind(reader.handle()) != ELF_K_ELF || elf_cntl(reader.handle(), ELF_C_FDREAD) != 0) {
    throw_if_exhausted(errno);
    return std::nullopt;
  }
  return reader;
}

std::optional<Reader> Reader::from_bytes(Buffer bytes) {
  if (!start_libelf()) return std::nullopt;
  Elf* elf = elf_memory(reinterpret_cast<char*>(bytes.data()), bytes.size());
  Reader reader(std::move(bytes), elf);
  if (elf_kind(elf) != ELF_K_ELF) return std::nullopt;
  return reader;
}

Elf* Reader::handle_for_libdw() const {
  constexpr u32 kZstd = 2;  // ELFCOMPRESS_ZSTD
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(handle(), section));) {
    GElf_Shdr header{};
    GElf_Chdr compression{};
    if (!gelf_getshdr(section, &header) || !gelf_getchdr(section, &compression) ||
        compression.ch_type != kZstd)
      continue;
    Elf_Data* data = elf_getdata(section, nullptr);
    if (compression.ch_size >
        limits::kExpansionAllowance + (data->d_size * limits::kExpansionRatio))
      continue;
    const Bytes packed = Bytes(static_cast<const u8*>(data->d_buf), data->d_size)
                             .subspan(gelf_fsize(handle(), ELF_T_CHDR, 1, EV_CURRENT));
    Buffer bytes(compression.ch_size);
    if (ZSTD_decompress(bytes.data(), bytes.size(), packed.data(), packed.size()) != bytes.size())
      continue;
    data->d_size = bytes.size();
    data->d_buf = inflated_.emplace_back(std::move(bytes)).data();
    data->d_type = ELF_T_BYTE;
    header.sh_flags &= ~u64{SHF_COMPRESSED};
    gelf_update_shdr(section, &header);
  }
  return handle();
}

Bytes Reader::bytes() const {
  size_t size = 0;
  const char* start = elf_rawfile(handle(), &size);
  return {reinterpret_cast<const u8*>(start), size};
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

Range Reader::section_addresses(std::string_view name) const {
  GElf_Shdr header{};
  if (!find_named(handle(), header, name)) return {};
  return Range::sized(header.sh_addr, header.sh_size);
}

std::vector<Symbol> Reader::code_symbols(u32 table_type) const {
  GElf_Shdr table{};
  const auto is_table = [&](const GElf_Shdr& candidate) { return candidate.sh_type == table_type; };
  Elf_Data* data = elf_getdata(find_section(handle(), table, is_table), nullptr);

  std::vector<Symbol> symbols;
  GElf_Sym symbol{};
  GElf_Shdr home{};
  for (int index = 0; data && gelf_getsym(data, index, &symbol); ++index) {
    const u8 type = GELF_ST_TYPE(symbol.st_info);
    const char* name = elf_strptr(handle(), table.sh_link, symbol.st_name);
    if (!name || (type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_NOTYPE)) continue;
    if (!gelf_getshdr(elf_getscn(handle(), symbol.st_shndx), &home)) continue;
    if (!(home.sh_flags & SHF_EXECINSTR)) continue;
    symbols.push_back({name, symbol.st_value, symbol.st_size, type,
                       static_cast<u8>(GELF_ST_BIND(symbol.st_info)),
                       saturating_add(home.sh_addr, home.sh_size)});
  }
  return symbols;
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
