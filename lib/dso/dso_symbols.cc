#include "dso/dso_symbols.h"

#include "base/append.h"
#include "base/error.h"
#include "dso/neighbourhood.h"
#include "dso/plt.h"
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

DsoSymbols::Symbol DsoSymbols::symbol_at(u64 offset) const {
  const std::optional<u64> address = file_.address_at(offset);
  if (!address) return {};
  if (const std::string_view stub = stubs_.name_at(*address); !stub.empty()) return {stub, true};
  const SymbolTable::Entry symbol = symbols_.at(*address);
  if (symbol.name.empty()) return {};
  return {symbol.name, false, offset - (*address - symbol.range.begin), symbol.range.size()};
}

DsoLines& DsoSymbols::lines() {
  if (!lines_) lines_ = std::make_unique<DsoLines>(file_);
  return *lines_;
}

dwarf::Places DsoSymbols::places_at(u64 offset) {
  const std::optional<u64> address = file_.address_at(offset);
  return address ? lines().places_at(*address) : dwarf::Places();
}

std::string_view DsoSymbols::first_file_of(const Symbol& symbol) {
  const std::optional<u64> address = file_.address_at(symbol.start);
  return address ? lines().first_file_in(Range::sized(*address, symbol.size)) : "";
}

Bytes DsoSymbols::code_of(const Symbol& symbol) {
  const Bytes all = file_.binary() ? file_.binary()->bytes() : Bytes();
  const bool is_within = symbol.start <= all.size() && symbol.size <= all.size() - symbol.start;
  return is_within ? all.subspan(symbol.start, symbol.size) : Bytes();
}

}  // namespace jitinject::dso
