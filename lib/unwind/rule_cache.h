#pragma once

#include <unordered_map>

#include "base/big_array.h"
#include "model/last_mapping.h"
#include "unwind/row_sources.h"

namespace jitinject::unwind {

// Finds the rule for an address of a process at a time, and remembers it. For one thread.
class RuleCache {
 public:
  // One cache line. An entry of all zeros holds for no time.
  struct alignas(64) Entry {
    [[no_unique_address]] CodeAddress address;
    bool is_undescribed = false;  // It has no row, and no dump tells of its code.
    model::ProcessId process = 0;
    Range times;
    Rule rule;
    const model::Mapping* file = nullptr;  // null for JIT code
    const dwarf::Row* row = nullptr;       // if the rule needs it
  };

  explicit RuleCache(RowSources& sources);

  // The entry lasts until the next call.
  const Entry& look_up(model::ProcessId process, CodeAddress address, u64 time);

  // Likewise, but slowly, and with the whole of any row.
  const Entry& look_up_in_full(model::ProcessId process, CodeAddress address, u64 time) {
    return full_ = find(process, address, time, full_, true);
  }

 private:
  // `place` is where the entry will be kept.
  Entry find(model::ProcessId process, CodeAddress address, u64 time, const Entry& place,
             bool in_full);
  FoundRow find_row(const model::Resolution& resolution, CodeAddress address, bool in_full);

  RowSources& sources_;
  JitRows jit_rows_;
  model::LastMapping last_mapping_;
  BigArray<Entry> entries_;
  Entry full_;
  std::unordered_map<const Entry*, dwarf::Row> rows_;  // by the place of their entry
};

}  // namespace jitinject::unwind
