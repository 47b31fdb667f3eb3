#pragma once

#include <mutex>

#include "base/fingerprint.h"
#include "base/hash_index.h"
#include "base/paged_vector.h"
#include "profile/stack_table.h"

namespace jitinject::profile {

// Adds up equal stacks that many threads bring in any order. Each stack has a position, by which
// they come out as if one thread had added them in turn.
//
// A stack's fingerprint picks its shard, and a thread locks a shard once for a whole batch. Stacks
// are compared by fingerprints alone, because their words would be three more misses of the cache.
class StackTally {
 public:
  static constexpr size_t kShards = 64;

  // A stack's id depends on the threads' timing, and must not reach a file.
  using Id = u32;

  struct Stack {
    Id id = 0;
    StackKey key;
    Totals totals;
    u64 position = 0;  // the least that it came with
  };

  // One thread's stacks, until it adds them.
  class Batch {
   public:
    // Enough for several stacks in each shard, and few enough to stay in the cache.
    static constexpr size_t kGoodSize = 1024;

    // Room for the next stack's key, which may be shorter.
    std::span<u32> begin_stack(size_t most_words) {
      if (words_.size() < used_ + most_words) words_.resize(2 * (used_ + most_words));
      return std::span(words_).subspan(used_, most_words);
    }
    void end_stack(size_t words, const Totals& totals, u64 position) {
      rows_.emplace_back(totals, position, used_, words);
      used_ += words;
    }
    void clear();

    size_t size() const { return rows_.size(); }
    // Once the batch has been added.
    Id id(size_t row) const { return rows_[row].id; }

   private:
    friend class StackTally;

    struct Row {
      Row(const Totals& its_totals, u64 its_position, size_t begin, u32 size)
          : totals(its_totals), position(its_position), key_begin(begin), key_size(size) {}

      Totals totals;
      u64 position;
      size_t key_begin;
      u32 key_size;
      Id id = 0;
      Fingerprint fingerprint;
    };

    Words key_of(const Row& row) const {
      return Words(words_).subspan(row.key_begin, row.key_size);
    }

    std::vector<u32> words_;
    size_t used_ = 0;
    std::vector<Row> rows_;
    std::array<std::vector<u32>, kShards> rows_by_shard_;
  };

  // Clear the batch before it is used again.
  void add(Batch& batch);
  // Adds `count` stacks in parallel, positioned after those appended before. `describe` fills an
  // empty key, and returns the stack's totals. One without samples is left out.
  using Describe = std::function<Totals(size_t index, std::vector<u32>& key)>;
  void append(size_t count, const Describe& describe);

  // The rest is for when nothing is being added.
  size_t id_limit() const;
  // Makes room for as many stacks as `other` has. Nothing can be added to that any more.
  void prepare_for_stacks_of(StackTally& other);
  template <class Visit>
  void for_each_in(size_t shard, const Visit& visit) const {
    for (u32 index = 0; index < shards_[shard].entries.size(); ++index)
      visit(at(id_of(shard, index)));
  }
  // Frees a shard's memory, and forgets its stacks.
  void clear(size_t shard);

  struct Ordered {
    StackTable stacks;
    std::vector<u32> numbers;  // in that table, by Id
  };
  Ordered in_order() &&;

 private:
  // An entry fills one line of the cache.
  struct alignas(64) Entry {
    Fingerprint fingerprint;
    u32* key = nullptr;
    u32 key_size = 0;
    Totals totals;
    u64 position = UINT64_MAX;
  };
  struct alignas(64) Shard {
    std::mutex mutex;
    HashIndex index;
    PagedVector<Entry> entries;
    WordStore keys;
  };

  static Id id_of(size_t shard, u32 index) { return (index * kShards) + shard; }
  Stack at(Id id) const {
    const Entry& entry = shards_[id % kShards].entries[id / kShards];
    return {id, {{entry.key, entry.key_size}}, entry.totals, entry.position};
  }
  void add_to_shard(size_t number, Batch& batch);

  std::vector<Shard> shards_{kShards};
  u64 appended_ = 0;
};

}  // namespace jitinject::profile
