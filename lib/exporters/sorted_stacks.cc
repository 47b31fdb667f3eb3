#include "exporters/sorted_stacks.h"

#include "base/fingerprint.h"
#include "base/parallel_sort.h"

namespace jitinject::exporters {

BigArray<u32> weighty_stacks(const profile::StackTable& table) {
  return table.select([&](u32 stack) { return table.totals[stack].weight != 0; });
}

SortedStacks::SortedStacks(const profile::StackTable& table, const Spelling& spelling)
    : table_(table), spelling_(spelling), stacks_(weighty_stacks(table)) {
  find_rows();
  parallel_sort(std::span(rows_), [&](const Row& a, const Row& b) {
    return std::is_lt(spelling.compare(table.keys[a.stack], table.keys[b.stack]));
  });
}

// By fingerprints, which leaves far fewer to be compared frame by frame.
void SortedStacks::find_rows() {
  struct Spelt {
    Fingerprint fingerprint;
    u32 stack;
  };
  BigArray<Spelt> spelt(stacks_.size());
  parallel_blocks(spelt.size(), [&](size_t begin, size_t end) {
    std::vector<u32> words;
    for (size_t at = begin; at < end; ++at) {
      const u32 stack = stacks_[at];
      table_.prefetch_after(stack);
      spelling_.spell(table_.keys[stack], words);
      words.push_back(spelling_.owners[table_.owner_of(stack)].lane);
      spelt[at] = {Fingerprint::of(words), stack};
    }
  });
  parallel_sort(std::span(spelt),
                [](const Spelt& a, const Spelt& b) { return a.fingerprint < b.fingerprint; });
  parallel_blocks(spelt.size(), [&](size_t begin, size_t end) {
    for (size_t at = begin; at < end; ++at) stacks_[at] = spelt[at].stack;
  });

  const auto starts_row = [&](u32 at) {
    return at == 0 || spelt[at - 1].fingerprint != spelt[at].fingerprint;
  };
  rows_ = parallel_select(spelt.size(), starts_row, [&](u32 begin) {
    u32 end = begin + 1;
    while (end < spelt.size() && !starts_row(end)) ++end;
    return Row{stacks_[begin], begin, end - begin};
  });
}

u64 SortedStacks::weight_of(u32 row) const {
  u64 weight = 0;
  for (const u32 stack : stacks_in(row))
    weight = saturating_add(weight, table_.totals[stack].weight);
  return weight;
}

BigArray<u32> SortedStacks::rows_by_stack() const {
  BigArray<u32> rows(table_.size());
  parallel_blocks(size(), [&](size_t begin, size_t end) {
    for (u32 row = begin; row < end; ++row) {
      for (const u32 stack : stacks_in(row)) rows[stack] = row;
    }
  });
  return rows;
}

}  // namespace jitinject::exporters
