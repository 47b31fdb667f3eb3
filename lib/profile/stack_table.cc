#include "profile/stack_table.h"

namespace jitinject::profile {

BigArray<StackId> StackTable::select(const std::function<bool(StackId)>& is_wanted) const {
  return parallel_select(
      size(), [&](u32 number) { return is_wanted(StackId{number}); },
      [](u32 number) { return StackId{number}; });
}

BigArray<StackId> StackTable::weighty() const {
  return select([&](StackId stack) { return totals(stack).weight != 0; });
}

void StackTable::weigh_by_period() {
  parallel_blocks(size(), [&](size_t begin, size_t end) {
    for (Totals& each : std::span(totals_).subspan(begin, end - begin)) each.weight = each.period;
  });
}

}  // namespace jitinject::profile
