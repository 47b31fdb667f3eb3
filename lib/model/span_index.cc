#include "model/span_index.h"

#include <algorithm>
#include <numeric>

#include "base/error.h"
#include "base/parallel.h"
#include "base/parallel_sort.h"
#include "base/search.h"

namespace jitinject::model {
namespace {

constexpr size_t kFenceStride = 8;
constexpr size_t kMaxLinearCluster = 8;

void consider(const Span& span, u64 time, Cover& cover) {
  cover.times.keep_side(span.time, time);
  if (span.time <= time) {
    if (!cover.current || cover.current->is_older_than(span)) cover.current = &span;
  } else if (!cover.next || span.is_older_than(*cover.next)) {
    cover.next = &span;
  }
}

// Visits the fewest nodes whose leaves together are `range`.
template <class Visit>
void for_each_node(const std::vector<u64>& bounds, Range range, const Visit& visit) {
  const auto node_at = [&](u64 bound) {
    return bounds.size() - 1 + (std::ranges::lower_bound(bounds, bound) - bounds.begin());
  };
  for (size_t low = node_at(range.begin), high = node_at(range.end); low < high;
       low /= 2, high /= 2) {
    if (low % 2) visit(low++);
    if (high % 2) visit(--high);
  }
}

}  // namespace

SpanIndex::SpanIndex(BigArray<Span> spans) : spans_(std::move(spans)) {
  parallel_sort(std::span<Span>(spans_), [](const Span& a, const Span& b) {
    return a.range.begin != b.range.begin ? a.range.begin < b.range.begin : a.is_older_than(b);
  });

  const u32 count = spans_.size();
  fences_.reserve(divide_up(count, kFenceStride));
  u32 cluster = 0;
  u64 cluster_end = 0;
  for (u32 index = 0; index < count; ++index) {
    Span& span = spans_[index];
    invariant(!span.range.empty(), "no span is empty");
    if (span.range.begin >= cluster_end) cluster = index;
    span.cluster = cluster;
    cluster_end = std::max(cluster_end, span.range.end);
    if (index % kFenceStride == 0) fences_.push_back(span.range.begin);
    if (index - cluster == kMaxLinearCluster) trees_.emplace_back().first_span = cluster;
    if (index - cluster >= kMaxLinearCluster) trees_.back().end_span = index + 1;
  }
  if (count > 0) extent_ = {spans_[0].range.begin, cluster_end};
  parallel_for(trees_.size(), [&](size_t index) { build(trees_[index]); });
}

void SpanIndex::build(Tree& tree) const {
  std::vector<u32> by_age(tree.end_span - tree.first_span);
  std::iota(by_age.begin(), by_age.end(), tree.first_span);
  std::ranges::sort(by_age, [&](u32 a, u32 b) { return spans_[a].is_older_than(spans_[b]); });

  for (const u32 index : by_age) {
    tree.bounds.push_back(spans_[index].range.begin);
    tree.bounds.push_back(spans_[index].range.end);
  }
  std::ranges::sort(tree.bounds);
  tree.bounds.erase(std::ranges::unique(tree.bounds).begin(), tree.bounds.end());
  tree.bounds.shrink_to_fit();

  tree.node_starts.resize(2 * tree.bounds.size());
  for (const u32 index : by_age) {
    for_each_node(tree.bounds, spans_[index].range,
                  [&](size_t node) { ++tree.node_starts[node + 1]; });
  }
  std::partial_sum(tree.node_starts.begin(), tree.node_starts.end(), tree.node_starts.begin());
  tree.members.resize(tree.node_starts.back());
  std::vector<size_t> next = tree.node_starts;
  for (const u32 index : by_age) {
    for_each_node(tree.bounds, spans_[index].range,
                  [&](size_t node) { tree.members[next[node]++] = index; });
  }
}

size_t SpanIndex::count_starting_by(u64 address) const {
  const size_t fences = count_up_to(std::span(fences_), address);
  if (fences == 0) return 0;
  const size_t first = (fences - 1) * kFenceStride;
  size_t count = first;
  for (const Span& span : spans().subspan(first, std::min(kFenceStride, spans_.size() - first))) {
    count += span.range.begin <= address;
  }
  return count;
}

Cover SpanIndex::find(u64 address, u64 time) const {
  Cover cover;
  const size_t count = count_starting_by(address);
  if (count < spans_.size()) cover.addresses.end = spans_[count].range.begin;
  if (count == 0) return cover;

  const u32 cluster = spans_[count - 1].cluster;
  if (count - cluster > kMaxLinearCluster) {
    search(*std::ranges::lower_bound(trees_, cluster, {}, &Tree::first_span), address, time, cover);
    return cover;
  }
  for (const Span& span : spans().subspan(cluster, count - cluster)) {
    cover.addresses.keep_side(span.range.begin, address);
    cover.addresses.keep_side(span.range.end, address);
    if (address < span.range.end) consider(span, time, cover);
  }
  return cover;
}

void SpanIndex::search(const Tree& tree, u64 address, u64 time, Cover& cover) const {
  const size_t leaves = tree.bounds.size() - 1;
  const size_t leaf = std::ranges::upper_bound(tree.bounds, address) - tree.bounds.begin() - 1;
  cover.addresses.keep_side(tree.bounds[leaf], address);
  if (leaf == leaves) return;
  cover.addresses.keep_side(tree.bounds[leaf + 1], address);

  for (size_t node = leaves + leaf; node > 0; node /= 2) {
    const std::span<const u32> members(tree.members.data() + tree.node_starts[node],
                                       tree.members.data() + tree.node_starts[node + 1]);
    const auto later =
        std::ranges::upper_bound(members, time, {}, [&](u32 index) { return spans_[index].time; });
    if (later != members.begin()) consider(spans_[later[-1]], time, cover);
    if (later != members.end()) consider(spans_[*later], time, cover);
  }
}

bool SpanIndex::overlaps(Range range) const {
  const Cover cover = find(range.begin, 0);
  return cover.current || cover.next || cover.addresses.end < range.end;
}

}  // namespace jitinject::model
