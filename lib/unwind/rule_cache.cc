#include "unwind/rule_cache.h"

namespace jitinject::unwind {

FoundRow RuleCache::find_row(const model::Resolution& resolution, CodeAddress address) {
  if (resolution.verdict == model::Verdict::kUnmapped) return {{}, Rule::kNoCode};
  const model::Span* load = resolution.span;
  if (load) {
    auto row = jit_rows_.find(load->item, {address.ip - load->range.begin, address.is_return});
    if (row) return {std::move(row)};
  }

  const model::Mapping* mapping = resolution.memory.of_code();
  if (!mapping) return {};
  NativeRows* rows = sources_.rows_of(*mapping);
  if (!rows) return {};
  FoundRow found =
      rows->find({address.ip - mapping->range.begin + mapping->file_offset, address.is_return});
  // JIT code within a file, such as V8's builtins, is not expected to have rows there.
  if (load) found.otherwise = Rule::kNoRow;
  return found;
}

RuleCache::Entry RuleCache::find(model::ProcessId process, CodeAddress address, u64 time,
                                 bool in_full) {
  const model::Resolution resolution =
      sources_.index().resolve(process, address.instruction(), time);
  FoundRow found = find_row(resolution, address);
  const bool is_undescribed = resolution.verdict != model::Verdict::kFromJitdump && !found.row &&
                              (found.otherwise == Rule::kNoRow || found.otherwise == Rule::kNoCode);
  Entry entry{address, process, is_undescribed, resolution.times, {found.otherwise}};
  if (resolution.verdict == model::Verdict::kNative || found.otherwise == Rule::kNoFile)
    entry.file = resolution.memory.of_code();
  if (!found.row) return entry;

  entry.rule = Rule::reduce(*found.row, sources_.machine());
  if (in_full && entry.rule.kind != Rule::kRoot) entry.rule.kind = Rule::kGeneral;
  if (entry.rule.kind == Rule::kGeneral)
    entry.row = std::make_unique<dwarf::Row>(std::move(*found.row));
  return entry;
}

}  // namespace jitinject::unwind
