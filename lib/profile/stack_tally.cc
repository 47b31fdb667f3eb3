#include "profile/stack_tally.h"

#include "base/parallel.h"
#include "base/prefetch.h"
#include "base/radix_sort.h"

namespace jitinject::profile {

void StackTally::Batch::clear() {
  used_ = 0;
  rows_.clear();
  for (std::vector<u32>& rows : rows_by_shard_) rows.clear();
}

void StackTally::add_to_shard(size_t number, Batch& batch) {
  Shard& shard = shards_[number];
  const std::vector<u32>& rows = batch.rows_by_shard_[number];
  // The misses of the cache overlap if each step is taken for all rows at once.
  for (const u32 row : rows) shard.index.prefetch(batch.rows_[row].fingerprint.low);
  for (const u32 row : rows) {
    const u32 guess = shard.index.guess(batch.rows_[row].fingerprint.low);
    if (guess < shard.entries.size()) fetch_soon(&shard.entries[guess]);
  }
  for (const u32 row_number : rows) {
    Batch::Row& row = batch.rows_[row_number];
    const u32 index = shard.index.find_or_add(row.fingerprint.low, [&](u32 known) {
      return shard.entries[known].fingerprint == row.fingerprint;
    });
    if (index == shard.entries.size()) {
      const std::span<u32> key = shard.keys.keep(batch.key_of(row));
      shard.entries.push_back({row.fingerprint, key.data(), row.key_size});
    }
    Entry& entry = shard.entries[index];
    entry.totals += row.totals;
    entry.position = std::min(entry.position, row.position);
    row.id = id_of(number, index);
  }
}

void StackTally::add(Batch& batch) {
  // Not in end_stack(), where reading a key would have to wait for its writing.
  for (u32 number = 0; number < batch.size(); ++number) {
    Batch::Row& row = batch.rows_[number];
    row.fingerprint = Fingerprint::of(batch.key_of(row));
    batch.rows_by_shard_[row.fingerprint.high % kShards].push_back(number);
  }
  std::vector<size_t> busy;
  for (size_t shard = 0; shard < kShards; ++shard) {
    if (batch.rows_by_shard_[shard].empty()) continue;
    if (const std::unique_lock lock(shards_[shard].mutex, std::try_to_lock); lock) {
      add_to_shard(shard, batch);
    } else {
      busy.push_back(shard);
    }
  }
  for (const size_t shard : busy) {
    const std::scoped_lock lock(shards_[shard].mutex);
    add_to_shard(shard, batch);
  }
}

void StackTally::append(size_t count, const Describe& describe) {
  PerWorker<Batch> batches;
  parallel_for(divide_up(count, Batch::kGoodSize), [&](size_t part) {
    Batch& batch = batches.local();
    std::vector<u32> key;
    const size_t first = part * Batch::kGoodSize;
    for (size_t index = first; index < std::min(count, first + Batch::kGoodSize); ++index) {
      key.clear();
      const Totals totals = describe(index, key);
      if (totals.samples == 0) continue;
      std::ranges::copy(key, batch.begin_stack(key.size()).begin());
      batch.end_stack(key.size(), totals, appended_ + index);
    }
    add(batch);
    batch.clear();
  });
  appended_ += count;
}

void StackTally::prepare_for_stacks_of(StackTally& other) {
  parallel_for(kShards, [&](size_t shard) {
    other.shards_[shard].index = {};
    shards_[shard].index.reserve(other.shards_[shard].entries.size());
  });
}

size_t StackTally::id_limit() const {
  size_t most = 0;
  for (const Shard& shard : shards_) most = std::max(most, shard.entries.size());
  return most * kShards;
}

void StackTally::clear(size_t shard) {
  shards_[shard].index = {};
  shards_[shard].entries = {};
  shards_[shard].keys = {};
}

StackTally::Ordered StackTally::in_order() && {
  std::vector<size_t> firsts{0};
  firsts.reserve(kShards + 1);
  for (const Shard& shard : shards_) firsts.push_back(firsts.back() + shard.entries.size());
  struct Placed {
    u64 position;
    Id id;
  };
  BigArray<Placed> order(firsts.back());
  parallel_for(kShards, [&](size_t shard) {
    shards_[shard].index = {};
    for (u32 index = 0; index < shards_[shard].entries.size(); ++index) {
      const Stack stack = at(id_of(shard, index));
      order[firsts[shard] + index] = {stack.position, stack.id};
    }
  });
  radix_sort(std::span<Placed>(order), &Placed::position);
  const size_t count = order.size();

  std::vector<u32> numbers(id_limit());
  parallel_blocks(count, [&](size_t begin, size_t end) {
    for (size_t number = begin; number < end; ++number) numbers[order[number].id] = number;
  });
  order = {};
  std::vector<std::span<u32>> keys(count);
  std::vector<Totals> totals(count);
  parallel_for(kShards, [&](size_t shard) {
    for_each_in(shard, [&](const Stack& stack) {
      keys[numbers[stack.id]] = {shards_[shard].entries[stack.id / kShards].key,
                                 stack.key.words.size()};
      totals[numbers[stack.id]] = stack.totals;
    });
    shards_[shard].entries = {};
  });
  WordStore store;
  for (Shard& shard : shards_) store.adopt(std::move(shard.keys));
  return {StackTable({std::move(keys), std::move(store)}, std::move(totals)), std::move(numbers)};
}

}  // namespace jitinject::profile
