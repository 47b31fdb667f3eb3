#include "unwind/row_sources.h"

#include "runtimes/jvm.h"
#include "runtimes/symbols.h"
#include "unwind/frameless.h"
#include "unwind/hotspot.h"
#include "unwind/quick_rule.h"
#include "unwind/trampoline.h"

namespace jitinject::unwind {
namespace {

Bytes from_offset(Bytes bytes, u64 offset) {
  return bytes.subspan(std::min<u64>(offset, bytes.size()));
}

std::optional<dwarf::Row> stub_row(const elf::Reader& binary, const Machine& machine, u64 address,
                                   Bytes code) {
  if (const Range plt = binary.section_addresses(".plt"); plt.contains(address)) {
    // A static program's has no first entry, since it has no dynamic linker.
    const bool is_lazy = !binary.section_addresses(".dynamic").empty();
    return plt_row(machine, code, is_lazy ? std::optional(address - plt.begin) : std::nullopt);
  }
  for (const std::string_view name : {".plt.sec", ".plt.got", ".iplt"}) {
    if (binary.section_addresses(name).contains(address)) return plt_row(machine, code, {});
  }
  return frameless_row(machine, code);
}

// None unless the image has HotSpot's interpreter.
std::vector<elf::Symbol> read_hotspot_symbols(const elf::Reader& image) {
  std::vector<elf::Symbol> symbols;
  image.for_each_code_symbol(SHT_SYMTAB, [&](const elf::Symbol& symbol, const char* name) {
    symbols.emplace_back(symbol).name = name;
  });
  if (!std::ranges::count(symbols, runtimes::jvm::kInterpreter, &elf::Symbol::name)) return {};
  std::ranges::sort(symbols, {}, &elf::Symbol::address);
  return symbols;
}

}  // namespace

// In an image, each address equals its offset.
std::optional<Rule> NativeRows::of_hotspot(CodeAddress offset) {
  const std::scoped_lock lock(file_.mutex());
  const elf::Reader* image = file_.binary();
  if (!image) return std::nullopt;
  if (!hotspot_symbols_) hotspot_symbols_ = read_hotspot_symbols(*image);
  const auto later =
      std::ranges::upper_bound(*hotspot_symbols_, offset.instruction(), {}, &elf::Symbol::address);
  if (later == hotspot_symbols_->begin()) return std::nullopt;
  const elf::Symbol& symbol = later[-1];
  if (offset.instruction() - symbol.address >= symbol.size) return std::nullopt;
  const Bytes rest = from_offset(image->bytes(), symbol.address);
  return hotspot_rule(
      {symbol.name, symbol.size, rest.first(std::min<u64>(symbol.size, rest.size()))},
      {offset.ip - symbol.address, offset.is_return}, machine_);
}

const NativeRows::Binary& NativeRows::binary() {
  return binary_.get([&] {
    const std::scoped_lock lock(file_.mutex());
    const elf::Reader* elf = file_.binary();
    return elf ? Binary{elf, elf->bytes(), elf->target() == Target{machine_.id, 8}} : Binary();
  });
}

FileFdes* NativeRows::table(size_t index) {
  const auto open = [&]() -> std::unique_ptr<FileFdes> {
    const std::scoped_lock lock(file_.mutex());
    const elf::Reader* elf = index < 2 ? file_.binary() : file_.debug_file();
    if (!elf) return nullptr;
    return index == 0 ? FileFdes::of_eh_frame(*elf) : FileFdes::of_debug_frame(*elf);
  };
  return tables_[index].get(open).get();
}

std::optional<FoundRow> NativeRows::from_tables(u64 address, bool in_full) {
  for (size_t index = 0; index < tables_.size(); ++index) {
    FileFdes* fdes = table(index);
    const std::shared_ptr<const dwarf::Fde> fde = fdes ? fdes->fde_at(address) : nullptr;
    if (!fde) continue;
    if (const auto rule = in_full ? std::nullopt : quick_rule(*fde, address, machine_))
      return FoundRow{{}, *rule};
    if (auto row = row_in(*fde, address, machine_)) return FoundRow{std::move(row)};
  }
  return std::nullopt;
}

// makecontext() makes up a return to the start of a function. No call precedes that, only padding.
bool NativeRows::starts_context(u64 return_address) {
  return from_tables(return_address, false).has_value();
}

FoundRow NativeRows::find(CodeAddress offset, bool in_full) {
  const auto& [elf, bytes, is_of_machine] = binary();
  if (!elf) return {{}, {Rule::kNoFile}};
  const std::optional<u64> address = file_.address_at(offset.instruction());
  if (!address || !is_of_machine) return {};

  // First, because some kernels' rows for it lose the interrupted frame.
  const Bytes code = from_offset(bytes, offset.ip);
  if (auto row = signal_return_row(machine_, code)) return {std::move(row)};
  if (auto found = from_tables(*address, in_full)) return std::move(*found);
  if (offset.is_return && (exits_thread(machine_, code) || starts_context(*address + 1)))
    return {{}, {Rule::kRoot}};

  const std::scoped_lock lock(file_.mutex());
  if (auto row = offset.is_return ? std::nullopt : stub_row(*elf, machine_, *address, code))
    return {std::move(row)};
  constexpr u64 kStartUpCodeSize = 128;
  const bool is_at_entry = Range::sized(elf->entry_point(), kStartUpCodeSize).contains(*address);
  if (is_at_entry || offset.is_return)
    return {{}, {is_at_entry ? Rule::kNoRowAtEntryPoint : Rule::kNoRow}};
  // V8 has a copy of its builtins in the program. Few are larger than this.
  constexpr u64 kLookBack = 4 * kPageSize;
  const u64 start = align_down(offset.ip - std::min(offset.ip, kLookBack), kPageSize);
  return {{},
          rule_for_builtin(from_offset(bytes.first(bytes.size() - code.size()), start), machine_)};
}

RowSources::RowSources(const Machine& machine, const model::CodeIndex& index,
                       const model::Functions& functions, const dso::DsosByMapping& dsos)
    : machine_(machine), index_(index), functions_(functions), dsos_(dsos) {
  for (dso::Dso* dso : dsos) {
    if (dso) native_rows_.try_emplace(dso, *dso, machine);
  }
}

const dwarf::Fde* JitRows::Table::fde_at(u64 offset) const {
  const auto later = std::ranges::upper_bound(fdes, offset, {},
                                              [](const dwarf::Fde& fde) { return fde.code.begin; });
  return later != fdes.begin() && later[-1].code.contains(offset) ? &later[-1] : nullptr;
}

JitRows::Table& JitRows::table_of(model::FunctionId id) {
  constexpr size_t kMostTables = 8192;
  if (tables_.size() == kMostTables) tables_.clear();
  const auto [entry, is_new] = tables_.try_emplace(reader_->origin_of(id));
  if (is_new) {
    const model::Function function = reader_->read(id);
    const Range code = Range::sized(function.original_address, function.code.size());
    entry->second = {function.code, frames_.read(function.eh_frame, code)};
  }
  return entry->second;
}

std::optional<Rule> JitRows::find_quickly(model::FunctionId id, CodeAddress offset) {
  const dwarf::Fde* fde = table_of(id).fde_at(offset.instruction());
  return fde ? quick_rule(*fde, offset.instruction(), machine_) : std::nullopt;
}

std::optional<Rule> JitRows::guess(model::FunctionId id, u64 size, CodeAddress offset) {
  return trampoline_rule(reader_->read(id).name, size, offset, machine_);
}

std::optional<Rule> JitRows::of_hotspot(model::FunctionId id, u64 size, CodeAddress offset) {
  const model::Function function = reader_->read(id);
  return hotspot_rule({function.name, size, function.code}, offset, machine_);
}

std::optional<Rule> JitRows::as_builtin(model::FunctionId id, CodeAddress offset) {
  const model::Function function = reader_->read(id);
  if (offset.is_return || !runtimes::may_hide_its_caller(function.name)) return std::nullopt;
  return rule_for_builtin(function.code.first(std::min<u64>(offset.ip, function.code.size())),
                          machine_);
}

std::optional<dwarf::Row> JitRows::find(model::FunctionId id, CodeAddress offset) {
  Table& table = table_of(id);
  if (table.fde_at(offset.instruction())) {
    if (!table.rows) table.rows = std::make_unique<FdeRows>(table.fdes, machine_);
    if (auto row = table.rows->row_at(offset.instruction())) return row;
  }
  if (offset.is_return) return std::nullopt;
  return frameless_row(machine_, from_offset(table.code, offset.ip));
}

}  // namespace jitinject::unwind
