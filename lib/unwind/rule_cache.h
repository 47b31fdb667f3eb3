#pragma once

#include "unwind/row_sources.h"

namespace jitinject::unwind {

// Finds the rule for an address of a process at a time, and remembers it. For one thread.
class RuleCache {
 public:
  // One cache line.
  struct alignas(64) Entry {
    [[no_unique_address]] CodeAddress address;
    bool is_undescribed = false;  // It has no row, and no dump tells of its code.
    model::ProcessId process = 0;
    Range times;
    Rule rule;
    const model::Mapping* file = nullptr;  // null for JIT code
    std::unique_ptr<dwarf::Row> row;       // if the rule needs it
  };

  explicit RuleCache(RowSources& sources);

  // The entry lasts until the next call.
  const Entry& look_up(model::ProcessId process, CodeAddress address, u64 time);

  // Likewise, but slowly, and with the whole of any row.
  const Entry& look_up_in_full(model::ProcessId process, CodeAddress address, u64 time) {
    return full_ = find(process, address, time, true);
  }

 private:
  Entry find(model::ProcessId process, CodeAddress address, u64 time, bool in_full);
  FoundRow find_row(const model::Resolution& resolution, CodeAddress address, bool in_full);

  RowSources& sources_;
  JitRows jit_rows_;
  std::vector<Entry> entries_;
  Entry full_;
};

}  // namespace jitinject::unwind
