#include "dso/dso_symbols.h"

#include <elfutils/libdwelf.h>

#include "base/append.h"
#include "base/error.h"
#include "dwarf/open.h"
#include "elf/writer.h"
#include "io/decompressor.h"

namespace jitinject::dso {
namespace {

// An ELF file, compressed with xz, that has the symbols of the functions which are not exported.
std::optional<elf::Reader> open_mini_debug_info(const elf::Reader& binary) {
  Buffer bytes;
  try {
    io::Decompressor::xz(".gnu_debugdata")->feed(binary.section(".gnu_debugdata"), [&](Bytes part) {
      append_bytes(bytes, part);
    });
  } catch (const Error&) {
    return std::nullopt;  // The file then counts as stripped.
  }
  return bytes.empty() ? std::nullopt : elf::Reader::from_bytes(std::move(bytes));
}

// libdw takes it for debug information, in which it finds nothing.
std::optional<elf::Reader> make_empty_debug_file(Target target) {
  const std::array sections{
      elf::Section{".debug_line", SHT_PROGBITS, 0, Range::sized(elf::kFrontSize, 8)}};
  auto [file, back] = elf::make_headers(target, sections, {});
  file.resize(sections.front().place.end);
  append_bytes(file, back);
  return elf::Reader::from_bytes(std::move(file));
}

Bytes line_section(const elf::Reader& elf) {
  const Bytes lines = elf.section(".debug_line");
  return lines.empty() ? elf.section(".zdebug_line") : lines;
}

std::vector<elf::Symbol> with_exported(std::vector<elf::Symbol> symbols,
                                       const elf::Reader& binary) {
  std::ranges::copy(binary.code_symbols(SHT_DYNSYM), std::back_inserter(symbols));

  // Arm's $x and $d mark kinds of bytes, and .L labels are the assembler's.
  std::erase_if(symbols, [](const elf::Symbol& symbol) {
    const std::string_view name = symbol.name;
    return name.empty() ||
           (symbol.type == STT_NOTYPE && (name.starts_with('$') || name.starts_with(".L")));
  });
  const bool has_thumb_bits = binary.target().machine == EM_ARM;
  const bool has_versions = !binary.section_addresses(".gnu.version").empty();
  for (elf::Symbol& symbol : symbols) {
    if (has_thumb_bits) symbol.address &= ~u64{1};
    if (has_versions) symbol.name = symbol.name.substr(0, symbol.name.find('@', 1));
  }
  return symbols;
}

}  // namespace

DsoSymbols::DsoSymbols(Dso& file) : file_(file) {
  if (const elf::Reader* binary = file.binary()) {
    symbols_ = SymbolTable(with_exported(full_symbols(*binary), *binary));
    stubs_ = plt_stubs(*binary, symbols_);
  }
}

std::vector<elf::Symbol> DsoSymbols::full_symbols(const elf::Reader& binary) {
  std::vector<elf::Symbol> symbols = binary.code_symbols(SHT_SYMTAB);
  if (symbols.empty() && file_.debug_file()) symbols = file_.debug_file()->code_symbols(SHT_SYMTAB);
  if (symbols.empty()) mini_debug_info_ = open_mini_debug_info(binary);
  if (mini_debug_info_) symbols = mini_debug_info_->code_symbols(SHT_SYMTAB);
  is_stripped_ = symbols.empty();
  return symbols;
}

// Left to itself, libdw would open whatever path the link has, unchecked.
void DsoSymbols::set_dwz_file(Dwarf* dwarf, const elf::Reader& owner) {
  const char* path = nullptr;
  const void* id = nullptr;
  const ssize_t id_size = dwelf_dwarf_gnu_debugaltlink(dwarf, &path, &id);
  if (id_size <= 0) return;
  const Bytes build_id(static_cast<const u8*>(id), id_size);
  if (const elf::Reader* found = file_.dwz_file(owner, {path, {build_id.begin(), build_id.end()}}))
    dwz_ = dwarf::open_debug_sections(found->handle_for_libdw());
  if (!dwz_) {
    empty_dwz_file_ = make_empty_debug_file(owner.target());
    if (empty_dwz_file_) dwz_ = dwarf::open_debug_sections(empty_dwz_file_->handle());
  }
  invariant(dwz_ != nullptr, "libdw takes an empty debug file");
  dwarf_setalt(dwarf, dwz_.get());
}

void DsoSymbols::open_lines() {
  const elf::Reader* elf = file_.binary();
  if (line_section(*elf).empty() && file_.debug_file()) elf = file_.debug_file();
  std::shared_ptr<Dwarf> dwarf = dwarf::open_debug_sections(elf->handle_for_libdw());
  if (dwarf) set_dwz_file(dwarf.get(), *elf);
  const Bytes lines = line_section(*elf);  // inflated by now, and in a private, writable mapping
  lines_ = std::make_unique<dwarf::LineReader>(
      std::move(dwarf), MutableBytes(const_cast<u8*>(lines.data()), lines.size()),
      elf->first_code_address());
}

DsoSymbols::Symbol DsoSymbols::symbol_at(u64 offset) const {
  const std::optional<u64> address = file_.address_at(offset);
  if (!address) return {};
  if (const std::string_view stub = stubs_.name_at(*address); !stub.empty()) return {stub, true};
  const SymbolTable::Entry symbol = symbols_.at(*address);
  if (symbol.name.empty()) return {};
  return {symbol.name, false, offset - (*address - symbol.range.begin)};
}

std::vector<dwarf::SourcePlace> DsoSymbols::places_at(u64 offset) {
  const std::optional<u64> address = file_.address_at(offset);
  if (!address) return {};
  if (!lines_) open_lines();
  return lines_->places_at(*address);
}

}  // namespace jitinject::dso
