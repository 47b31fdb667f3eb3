#include "dso/dso_symbols.h"

#include <elfutils/libdwelf.h>

#include "base/append.h"
#include "base/error.h"
#include "dso/neighbourhood.h"
#include "dso/plt.h"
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

// Arm's $x and $d mark kinds of bytes, and .L labels are the assembler's.
bool names_code(const elf::Symbol& symbol, const char* name) {
  if (name[0] == '\0') return false;
  return symbol.type != STT_NOTYPE || (name[0] != '$' && (name[0] != '.' || name[1] != 'L'));
}

}  // namespace

template <class VisitFull, class VisitExported>
void DsoSymbols::for_each_symbol(const VisitFull& visit_full, const VisitExported& visit_exported) {
  const elf::Reader& binary = *file_.binary();
  const u64 thumb_bit = binary.target().machine == EM_ARM ? 1 : 0;
  const auto has_any = [&](const elf::Reader* elf, u32 table_type, const auto& visit) {
    bool found = false;
    if (!elf) return found;
    elf->for_each_code_symbol(table_type, [&](const elf::Symbol& symbol, const char* name) {
      found = true;
      visit({{},
             symbol.address & ~thumb_bit,
             symbol.size,
             symbol.type,
             symbol.binding,
             symbol.section_end},
            name);
    });
    return found;
  };
  const auto mini_debug_info = [&] {
    if (!mini_debug_info_) mini_debug_info_ = open_mini_debug_info(binary);
    return mini_debug_info_ ? &*mini_debug_info_ : nullptr;
  };
  is_stripped_ = !has_any(&binary, SHT_SYMTAB, visit_full) &&
                 !has_any(file_.debug_file(), SHT_SYMTAB, visit_full) &&
                 !has_any(mini_debug_info(), SHT_SYMTAB, visit_full);
  has_any(&binary, SHT_DYNSYM, visit_exported);
}

void DsoSymbols::read_symbols(const Neighbourhood* wanted, const Plt& plt) {
  const bool has_versions = !file_.binary()->section_addresses(".gnu.version").empty();
  std::vector<elf::Symbol> symbols;
  const auto add = [&](const elf::Symbol& symbol, const char* text) {
    if ((wanted && !wanted->contains(symbol)) || !names_code(symbol, text)) return;
    const std::string_view name = text;
    symbols.emplace_back(symbol).name = has_versions ? name.substr(0, name.find('@', 1)) : name;
  };
  for_each_symbol(add, add);
  symbols_ = SymbolTable(std::move(symbols));
  stubs_ = plt.named(symbols_);
}

void DsoSymbols::prepare_for_all() {
  if (std::exchange(prepared_, Prepared::kAll) != Prepared::kAll && file_.binary())
    read_symbols(nullptr, Plt(*file_.binary()));
}

void DsoSymbols::prepare_for(std::span<const u64> offsets) {
  if (prepared_ != Prepared::kNothing || !file_.binary()) {
    prepare_for_all();
    return;
  }
  prepared_ = Prepared::kSome;
  const Plt plt(*file_.binary());
  std::vector<u64> addresses = plt.resolvers();
  for (const u64 offset : offsets) {
    if (const std::optional<u64> address = file_.address_at(offset)) addresses.push_back(*address);
  }
  Neighbourhood wanted(addresses, file_.binary()->first_code_address());
  // The names of exported symbols lie at random, and each look at one would miss the cache.
  for_each_symbol(
      [&](const elf::Symbol& symbol, const char* name) {
        wanted.note(symbol, names_code(symbol, name));
      },
      [&](const elf::Symbol& symbol, const char* /*name*/) { wanted.note(symbol, false); });
  wanted.settle();
  read_symbols(&wanted, plt);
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
