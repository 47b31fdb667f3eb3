#include "profile/stack_table.h"

#include "base/parallel.h"
#include "profile/interner.h"

namespace jitinject::profile {

BigArray<u32> StackTable::select(const std::function<bool(u32)>& is_wanted) const {
  return parallel_select(size(), is_wanted, [](u32 stack) { return stack; });
}

void StackTable::weigh_by_period() {
  parallel_blocks(size(), [&](size_t begin, size_t end) {
    for (u32 stack = begin; stack < end; ++stack) totals[stack].weight = totals[stack].period;
  });
}

void StackTable::replace_owners(const std::function<u64(u32)>& group_of,
                                const std::function<u32(u64)>& owner_for) {
  // Until the groups have their owners, a key starts with its group's number within its block.
  std::vector<Interner<u64>> groups_in(divide_up(size(), kBlockSize));
  parallel_blocks(size(), [&](size_t begin, size_t end) {
    for (u32 stack = begin; stack < end; ++stack)
      keys[stack].front() = groups_in[begin / kBlockSize].add(group_of(stack));
  });

  Interner<u64> groups;
  std::vector<u32> owners;
  std::vector<std::vector<u32>> owners_in(groups_in.size());
  for (size_t block = 0; block < groups_in.size(); ++block) {
    for (u32 number = 0; number < groups_in[block].size(); ++number) {
      const u32 group = groups.add(groups_in[block][number]);
      if (group == owners.size()) owners.push_back(owner_for(groups[group]));
      owners_in[block].push_back(owners[group]);
    }
  }

  parallel_blocks(size(), [&](size_t begin, size_t end) {
    for (u32 stack = begin; stack < end; ++stack)
      keys[stack].front() = owners_in[begin / kBlockSize][keys[stack].front()];
  });
}

}  // namespace jitinject::profile
