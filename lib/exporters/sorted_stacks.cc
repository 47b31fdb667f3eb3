#include "exporters/sorted_stacks.h"

#include "base/fingerprint.h"
#include "base/parallel_sort.h"

namespace jitinject::exporters {

using profile::StackId;

SortedStacks::SortedStacks(const profile::StackTable& table, const FrameTable& frames)
    : table_(table), frame_table_(frames), stacks_(table.weighty()) {
  find_rows();
  parallel_sort(std::span(rows_), [&](const Row& a, const Row& b) {
    return std::is_lt(frames.compare(table.key(a.stack), table.key(b.stack)));
  });
}

// Equal stacks are found by their fingerprints, which leaves far fewer to sort frame by frame.
void SortedStacks::find_rows() {
  struct Hashed {
    Fingerprint fingerprint;
    StackId stack;
  };
  BigArray<Hashed> hashed(stacks_.size());
  parallel_blocks(hashed.size(), [&](size_t begin, size_t end) {
    std::vector<u32> words;
    for (size_t at = begin; at < end; ++at) {
      const StackId stack = stacks_[at];
      table_.prefetch_after(stack);
      frame_table_.expand(table_.key(stack), words);
      words.push_back(frame_table_.owners[table_.key(stack).owner()].lane);
      hashed[at] = {Fingerprint::of(words), stack};
    }
  });
  parallel_sort(std::span(hashed),
                [](const Hashed& a, const Hashed& b) { return a.fingerprint < b.fingerprint; });
  parallel_blocks(hashed.size(), [&](size_t begin, size_t end) {
    for (size_t at = begin; at < end; ++at) stacks_[at] = hashed[at].stack;
  });

  const auto starts_row = [&](u32 at) {
    return at == 0 || hashed[at - 1].fingerprint != hashed[at].fingerprint;
  };
  rows_ = parallel_select(hashed.size(), starts_row, [&](u32 begin) {
    u32 end = begin + 1;
    while (end < hashed.size() && !starts_row(end)) ++end;
    return Row{stacks_[begin], begin, end - begin};
  });
}

u64 SortedStacks::weight_of(u32 row) const {
  u64 weight = 0;
  for (const StackId stack : stacks_in(row))
    weight = saturating_add(weight, table_.totals(stack).weight);
  return weight;
}

BigArray<u32> SortedStacks::rows_by_stack() const {
  BigArray<u32> rows(table_.size());
  parallel_blocks(size(), [&](size_t begin, size_t end) {
    for (u32 row = begin; row < end; ++row) {
      for (const StackId stack : stacks_in(row)) rows[number_of(stack)] = row;
    }
  });
  return rows;
}

}  // namespace jitinject::exporters
