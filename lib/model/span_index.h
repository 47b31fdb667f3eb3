#pragma once

#include <span>
#include <vector>

#include "base/big_array.h"
#include "base/range.h"

namespace jitinject::model {

// Something that occupies addresses from a time on, until a newer span covers them.
struct Span {
  Range range;
  u64 time = 0;
  u32 item = 0;     // What it is, to the index's owner. At equal times the higher item is newer.
  u32 cluster = 0;  // Set by the index: the first of the spans that overlap it, directly or not.

  bool is_older_than(const Span& other) const {
    return time != other.time ? time < other.time : item < other.item;
  }
};

// What covers an address at a time.
struct Cover {
  const Span* current = nullptr;  // the newest span from then or earlier
  const Span* next = nullptr;     // the first one after
  // The answer is the same for all of these.
  Range addresses = Range::everything();
  Range times = Range::everything();
};

// An immutable index by address and time. However spans overlap, it takes O(n log n) to build and
// O(log² n) to ask.
class SpanIndex {
 public:
  SpanIndex() = default;
  // None may be empty.
  explicit SpanIndex(BigArray<Span> spans);

  // By start address, then by age.
  std::span<const Span> spans() const { return spans_; }
  bool empty() const { return spans_.empty(); }
  // From the lowest address to the highest.
  Range extent() const { return extent_; }
  bool overlaps_no_other(size_t index) const {
    return spans_[index].cluster == index &&
           (index + 1 == spans_.size() || spans_[index + 1].cluster != index);
  }

  Cover find(u64 address, u64 time) const;
  bool overlaps(Range range) const;

 private:
  // A segment tree over a cluster too large to search span by span. Leaf i is the addresses from
  // bounds[i] to bounds[i + 1]. Each node lists, by age, spans that cover all of its leaves.
  struct Tree {
    u32 first_span = 0;
    u32 end_span = 0;
    std::vector<u64> bounds;
    std::vector<size_t> node_starts;
    std::vector<u32> members;
  };

  void build(Tree& tree) const;
  void search(const Tree& tree, u64 address, u64 time, Cover& cover) const;
  size_t count_starting_by(u64 address) const;

  BigArray<Span> spans_;
  Range extent_;
  std::vector<u64> fences_;  // Every few starts, so that a search stays in the cache.
  std::vector<Tree> trees_;
};

}  // namespace jitinject::model
