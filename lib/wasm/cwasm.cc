#include "wasm/cwasm.h"

#include <algorithm>

#include "base/cursor.h"

namespace jitinject::wasm {
namespace {

constexpr u8 kWasmtimeAbi = 200;
constexpr std::string_view kText = ".text";
constexpr std::string_view kAddressMap = ".wasmtime.addrmap";
constexpr std::string_view kDwarf = ".wasmtime.dwarf";
constexpr std::string_view kInfo = ".wasmtime.info";

// Releases before 2 have the usual ABI.
bool is_wasmtimes(u8 abi, bool has_address_map) { return abi == kWasmtimeAbi || has_address_map; }

Bytes section_of(const elf::Reader& elf, std::string_view name) {
  return elf.stored_section(name).value_or(elf::StoredSection()).bytes;
}

Elf64_Sym symbol_in(Bytes table, size_t number) {
  return load<Elf64_Sym>(&table[number * sizeof(Elf64_Sym)]);
}

// They follow the null symbol.
Bytes function_symbols_in(Bytes table) {
  table = table.subspan(std::min(table.size(), sizeof(Elf64_Sym)));
  const u64 count = partition_point({0, table.size() / sizeof(Elf64_Sym)}, [&](u64 i) {
    const Elf64_Sym symbol = symbol_in(table, i);
    return ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_shndx != SHN_UNDEF;
  });
  return table.first(count * sizeof(Elf64_Sym));
}

}  // namespace

bool Cwasm::may_start_with(Bytes start) {
  const auto header = Cursor(start).read<Elf64_Ehdr>();
  return as_text(start).starts_with(ELFMAG) && header.e_ident[EI_CLASS] == ELFCLASS64 &&
         header.e_type == ET_REL;
}

std::shared_ptr<const Cwasm> Cwasm::read(elf::Reader elf, std::string name) {
  if (!may_start_with(elf.bytes()) || section_of(elf, kText).empty() ||
      !is_wasmtimes(elf.bytes()[EI_OSABI], elf.stored_section(kAddressMap).has_value()))
    return nullptr;
  return std::shared_ptr<const Cwasm>(new Cwasm(std::move(elf), std::move(name)));
}

Cwasm::Cwasm(elf::Reader elf, std::string name)
    : elf_(std::move(elf)),
      name_(std::move(name)),
      text_(section_of(elf_, kText)),
      text_place_(Range::sized(text_.data() - elf_.bytes().data(), text_.size())),
      address_map_(section_of(elf_, kAddressMap)),
      dwarf_(section_of(elf_, kDwarf)),
      info_(section_of(elf_, kInfo)),
      symbols_(function_symbols_in(section_of(elf_, ".symtab"))),
      strings_(section_of(elf_, ".strtab")),
      has_relocations_(elf_.stored_section(".rela.text").has_value()) {}

Cwasm::Function Cwasm::function(size_t number) const {
  const Elf64_Sym symbol = symbol_in(symbols_, number);
  const Range code = Range::sized(symbol.st_value, symbol.st_size);
  if (code.empty() || code.end > text_.size() || symbol.st_name >= strings_.size()) return {};
  return {code, text_to_nul(strings_.subspan(symbol.st_name))};
}

std::optional<size_t> Cwasm::find(Range code) const {
  const size_t number = partition_point(
      {0, function_count()}, [&](u64 i) { return symbol_in(symbols_, i).st_value < code.begin; });
  const bool is_there = !code.empty() && number < function_count() && function(number).code == code;
  return is_there ? std::optional(number) : std::nullopt;
}

std::vector<Range> parts_in_use(const std::function<Buffer(Range)>& read) {
  constexpr u64 kMostSections = 100;
  const Buffer start = read({0, sizeof(Elf64_Ehdr)});
  const auto header = Cursor(start).read<Elf64_Ehdr>();
  if (!Cwasm::may_start_with(start) || header.e_shnum > kMostSections ||
      header.e_shstrndx >= header.e_shnum)
    return {};
  std::vector<Range> parts{{0, start.size()},
                           Range::sized(header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr))};
  const Buffer table = read(parts.back());
  std::vector<Elf64_Shdr> sections(header.e_shnum);
  if (table.size() != array_bytes(sections).size()) return {};
  std::memcpy(sections.data(), table.data(), table.size());

  const Elf64_Shdr& of_names = sections[header.e_shstrndx];
  const Buffer names =
      read(Range::sized(of_names.sh_offset, std::min(of_names.sh_size, kPageSize)));
  bool has_address_map = false;
  for (const Elf64_Shdr& section : sections) {
    const std::string_view name =
        text_to_nul(Bytes(names).subspan(std::min<size_t>(section.sh_name, names.size())));
    has_address_map |= name == kAddressMap;
    if (section.sh_type == SHT_SYMTAB || section.sh_type == SHT_STRTAB ||
        std::ranges::count(std::array{kText, kAddressMap, kDwarf, kInfo}, name))
      parts.push_back(Range::sized(section.sh_offset, section.sh_size));
  }
  std::ranges::sort(parts, {}, &Range::begin);
  return is_wasmtimes(header.e_ident[EI_OSABI], has_address_map) ? parts : std::vector<Range>();
}

}  // namespace jitinject::wasm
