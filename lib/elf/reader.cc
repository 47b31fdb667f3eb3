#include "elf/reader.h"

#include <elfutils/libdwelf.h>
#include <gelf.h>

namespace jitinject::elf {
namespace {

// The first section for which matches(header) holds, or null.
template <class Predicate>
Elf_Scn* find_section(Elf* elf, GElf_Shdr& header, const Predicate& matches) {
  for (Elf_Scn* section = elf_nextscn(elf, nullptr); section; section = elf_nextscn(elf, section)) {
    if (gelf_getshdr(section, &header) && matches(header)) return section;
  }
  return nullptr;
}

}  // namespace

Reader::Reader(Elf* elf) : elf_(elf, elf_end) {}

std::optional<Reader> Reader::open(int descriptor) {
  static const bool is_usable = elf_version(EV_CURRENT) != EV_NONE;
  Reader reader(is_usable ? elf_begin(descriptor, ELF_C_READ_MMAP_PRIVATE, nullptr) : nullptr);
  if (elf_kind(reader.handle()) != ELF_K_ELF || elf_cntl(reader.handle(), ELF_C_FDREAD) != 0) {
    return std::nullopt;
  }
  return reader;
}

Bytes Reader::build_id() const {
  const void* id = nullptr;
  const ssize_t size = dwelf_elf_gnu_build_id(handle(), &id);
  return size > 0 ? Bytes(static_cast<const u8*>(id), size) : Bytes{};
}

Bytes Reader::section(std::string_view name) const {
  size_t names = 0;
  if (elf_getshdrstrndx(handle(), &names) != 0) return {};
  GElf_Shdr header{};
  Elf_Scn* section = find_section(handle(), header, [&](const GElf_Shdr& candidate) {
    const char* its_name = elf_strptr(handle(), names, candidate.sh_name);
    return its_name && name == its_name;
  });
  const Elf_Data* data = elf_getdata(section, nullptr);
  if (!data || !data->d_buf) return {};
  return {static_cast<const u8*>(data->d_buf), data->d_size};
}

std::vector<Symbol> Reader::functions() const {
  GElf_Shdr header{};
  const auto is_table = [](const GElf_Shdr& candidate) { return candidate.sh_type == SHT_SYMTAB; };
  Elf_Data* data = elf_getdata(find_section(handle(), header, is_table), nullptr);

  std::vector<Symbol> symbols;
  GElf_Sym symbol{};
  for (int index = 0; data && gelf_getsym(data, index, &symbol); ++index) {
    if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC) continue;
    if (const char* name = elf_strptr(handle(), header.sh_link, symbol.st_name)) {
      symbols.push_back({name, symbol.st_value});
    }
  }
  return symbols;
}

}  // namespace jitinject::elf
