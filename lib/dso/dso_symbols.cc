#include "dso/dso_symbols.h"

namespace jitinject::dso {
namespace {

std::vector<elf::Symbol> all_symbols(Dso& file, const elf::Reader& binary) {
  std::vector<elf::Symbol> symbols = binary.code_symbols(SHT_SYMTAB);
  if (symbols.empty()) {
    if (const elf::Reader* debug = file.debug_file()) symbols = debug->code_symbols(SHT_SYMTAB);
  }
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
    symbols_ = SymbolTable(all_symbols(file, *binary));
    stubs_ = plt_stubs(*binary, symbols_);
  }
}

DsoSymbols::Symbol DsoSymbols::symbol_at(u64 offset) const {
  const std::optional<u64> address = file_.address_at(offset);
  if (!address) return {};
  if (const std::string_view stub = stubs_.name_at(*address); !stub.empty()) return {stub, true};
  return {symbols_.name_at(*address)};
}

std::vector<dwarf::SourcePlace> DsoSymbols::places_at(u64 offset) {
  const std::optional<u64> address = file_.address_at(offset);
  if (!address) return {};
  if (!lines_) {
    const elf::Reader* elf = file_.binary();
    if (elf->section(".debug_line").empty() && file_.debug_file()) elf = file_.debug_file();
    lines_ = std::make_unique<dwarf::LineReader>(elf->handle());
  }
  return lines_->places_at(*address);
}

}  // namespace jitinject::dso
