#include "profile/remap.h"

namespace jitinject::profile {
namespace {

// One task's way into the new tally.
class Remapper {
 public:
  // `new_ids` may be empty.
  Remapper(const Remapping& remapping, StackTally& to, StackTally::Batch& batch,
           std::span<u32> new_ids)
      : remapping_(remapping), to_(to), batch_(batch), new_ids_(new_ids) {}

  void add(u32 id, u32 owner, StackKey key, const Totals& totals, u64 position) {
    if (owner == Remapping::kDropped || !remapping_.has_required(key) ||
        remapping_.has_forbidden(key))
      return;
    const std::span<u32> words = batch_.begin_stack(key.words.size() + 1);
    size_t size = 0;
    const auto keep = [&](u32 number) {
      words[size] = number;
      size += number != Remapping::kDropped;
    };
    keep(owner);
    for (const u32 old : remapping_.above_leaves(key)) keep(remapping_.locations[LocationId{old}]);
    if (!remapping_.roots.empty()) keep(remapping_.roots[key.owner()]);
    batch_.end_stack(size, totals, position);
    old_ids_.push_back(id);
    if (old_ids_.size() == StackTally::Batch::kGoodSize) flush();
  }

  void flush() {
    to_.add(batch_);
    for (size_t row = 0; !new_ids_.empty() && row < old_ids_.size(); ++row)
      new_ids_[old_ids_[row]] = batch_.id(row);
    batch_.clear();
    old_ids_.clear();
  }

 private:
  const Remapping& remapping_;
  StackTally& to_;
  StackTally::Batch& batch_;
  std::span<u32> new_ids_;
  std::vector<u32> old_ids_;  // of the batch's rows
};

}  // namespace

std::vector<u32> remap(StackTally& from, const Remapping& remapping, StackTally& to,
                       u64 first_position) {
  std::vector<u32> new_ids(from.id_limit(), Remapping::kDropped);
  to.prepare_for_stacks_of(from);
  PerWorker<StackTally::Batch> batches;
  parallel_for(StackTally::kShards, [&](size_t shard) {
    Remapper remapper(remapping, to, batches.local(), new_ids);
    from.for_each_in(shard, [&](const StackTally::Stack& stack) {
      remapper.add(stack.id, remapping.owners[stack.key.owner()], stack.key, stack.totals,
                   first_position + stack.position);
    });
    remapper.flush();
    from.clear(shard);  // The stacks are then never in memory twice.
  });
  return new_ids;
}

void remap(const StackTable& from, const Remapping& remapping, StackTally& to, u64 first_position,
           Words owners) {
  PerWorker<StackTally::Batch> batches;
  parallel_blocks(from.size(), [&](size_t begin, size_t end) {
    Remapper remapper(remapping, to, batches.local(), {});
    for (u32 number = begin; number < end; ++number) {
      const StackId stack{number};
      from.prefetch_after(stack);
      const StackKey key = from.key(stack);
      remapper.add(number, owners.empty() ? remapping.owners[key.owner()] : owners[number], key,
                   from.totals(stack), first_position + number);
    }
    remapper.flush();
  });
}

}  // namespace jitinject::profile
