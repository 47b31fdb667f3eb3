#include "unwind/rule_cache.h"

namespace jitinject::unwind {
namespace {

// Running addresses seldom repeat, and would push out the return addresses, which do.
// Together they fill one huge page.
constexpr size_t kReturnSlots = 28'672;
constexpr size_t kRunningSlots = 4096;

size_t slot_of(model::ProcessId process, CodeAddress address) {
  const u64 hash = hash_bits(address.ip + process, 32);
  return address.is_return ? kRunningSlots + ((hash * kReturnSlots) >> 32)
                           : (hash * kRunningSlots) >> 32;
}

CodeAddress offset_in(const model::Span& load, CodeAddress address) {
  return {address.ip - load.range.begin, address.is_return};
}

}  // namespace

RuleCache::RuleCache(RowSources& sources)
    : sources_(sources),
      jit_rows_(sources),
      last_mapping_(sources.index().processes()),
      entries_(kReturnSlots + kRunningSlots) {}

const RuleCache::Entry& RuleCache::look_up(model::ProcessId process, CodeAddress address,
                                           u64 time) {
  Entry& entry = entries_[slot_of(process, address)];
  if (entry.address != address || entry.process != process || !entry.times.contains(time))
      [[unlikely]]
    entry = find(process, address, time, entry, false);
  return entry;
}

FoundRow RuleCache::find_row(const model::Resolution& resolution, CodeAddress address,
                             bool in_full) {
  if (resolution.address_class == model::AddressClass::kUnmapped) return {{}, {Rule::kNoCode}};
  const model::Span* load = resolution.span;
  if (load) {
    if (const auto rule =
            jit_rows_.of_hotspot(load->item, load->range.size(), offset_in(*load, address)))
      return {{}, *rule};
    if (auto row = jit_rows_.find(load->item, offset_in(*load, address))) return {std::move(row)};
    if (const auto rule = jit_rows_.as_builtin(load->item, offset_in(*load, address)))
      return {{}, *rule};
  }

  const model::Mapping* mapping = resolution.memory.of_code();
  if (!mapping) return {};
  NativeRows* rows = sources_.rows_of(*mapping);
  if (!rows) return {};
  const u64 offset = address.ip - mapping->range.begin + mapping->file_offset;
  if (mapping->kind == model::Mapping::Kind::kJitImage) {
    if (const auto rule = rows->of_hotspot({offset, address.is_return})) return {{}, *rule};
  }
  FoundRow found = rows->find({offset, address.is_return}, in_full);
  // JIT code within a file, such as V8's builtins, is not expected to have rows there.
  if (load && !found.otherwise.is_plain()) found.otherwise = {Rule::kNoRow};
  return found;
}

RuleCache::Entry RuleCache::find(model::ProcessId process, CodeAddress address, u64 time,
                                 const Entry& place, bool in_full) {
  const model::Resolution resolution = sources_.index().resolve(
      process, address.instruction(), time, last_mapping_.at(process, address.instruction(), time));
  if (const model::Span* load = resolution.span; load && !in_full) {
    if (const auto rule = jit_rows_.find_quickly(load->item, offset_in(*load, address)))
      return {address, false, process, resolution.times, *rule};
  }
  if (const model::Span* load = resolution.span;
      load && resolution.address_class == model::AddressClass::kFromPerfMap) {
    if (const auto rule =
            jit_rows_.guess(load->item, load->range.size(), offset_in(*load, address)))
      return {address, false, process, resolution.times, *rule};
  }
  FoundRow found = find_row(resolution, address, in_full);
  const Rule::Kind otherwise = found.otherwise.kind;
  const bool is_undescribed = resolution.address_class != model::AddressClass::kFromJitdump &&
                              !found.row &&
                              (otherwise == Rule::kNoRow || otherwise == Rule::kNoCode ||
                               otherwise == Rule::kMayBeFrameless);
  Entry entry{address, is_undescribed, process, resolution.times, found.otherwise};
  if (resolution.address_class == model::AddressClass::kNative || otherwise == Rule::kNoFile)
    entry.file = resolution.memory.of_code();
  if (!found.row) return entry;

  entry.rule = Rule::reduce(*found.row, sources_.machine());
  if (in_full && entry.rule.kind != Rule::kRoot) entry.rule.kind = Rule::kGeneral;
  if (entry.rule.kind == Rule::kGeneral) entry.row = &(rows_[&place] = std::move(*found.row));
  return entry;
}

}  // namespace jitinject::unwind
