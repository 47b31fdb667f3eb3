#include "model/fork_tree.h"

namespace jitinject::model {
namespace {

// Up to this far down a path, visiting each ancestor is as quick as an index.
constexpr u32 kShortPath = 8;

}  // namespace

ForkTree::ForkTree(std::span<const Process> processes)
    : processes_(processes), nodes_(processes.size()), by_rank_(processes.size()) {
  constexpr ProcessId kNoChild = 0;  // The first process has no parent.
  std::vector<ProcessId> largest_child(processes.size(), kNoChild);
  for (ProcessId id = processes.size(); id-- > 0;) {
    const std::optional<ProcessId> parent = processes[id].forked_from;
    if (!parent) continue;
    nodes_[*parent].size += nodes_[id].size;
    ProcessId& largest = largest_child[*parent];
    if (largest == kNoChild || nodes_[id].size > nodes_[largest].size) largest = id;
  }

  // The largest child comes right after its parent, and the others fill the rest from the end.
  std::vector<u32> free_ends(processes.size());
  u32 roots_end = processes.size();
  for (ProcessId id = 0; id < processes.size(); ++id) {
    Node& node = nodes_[id];
    const std::optional<ProcessId> parent = processes[id].forked_from;
    if (parent && largest_child[*parent] == id) {
      node.rank = nodes_[*parent].rank + 1;
      node.top_rank = nodes_[*parent].top_rank;
    } else {
      u32& free_end = parent ? free_ends[*parent] : roots_end;
      node.rank = node.top_rank = free_end -= node.size;
    }
    free_ends[id] = node.rank + node.size;
    by_rank_[node.rank] = id;
  }
}

ForkTree::Holdings ForkTree::index(When when, const SpansOf& append_spans_of) const {
  std::vector<Span> held;
  std::vector<Span> own;
  for (u32 rank = 0; rank + 1 < by_rank_.size(); ++rank) {
    const u32 top_rank = nodes_[by_rank_[rank]].top_rank;
    const auto is_on_path = [&](u64 other) {
      return other < by_rank_.size() && nodes_[by_rank_[other]].top_rank == top_rank;
    };
    if (!is_on_path(rank + 1) || !is_on_path(top_rank + kShortPath)) continue;

    const u64 fork_time = processes_[by_rank_[rank + 1]].lifetime.begin;
    own.clear();
    append_spans_of(by_rank_[rank], own);
    for (const Span& span : own) {
      if (when == When::kEver || span.time <= fork_time) held.push_back({span.range, rank});
    }
  }
  BigArray<Span> spans(held.size());
  std::ranges::copy(held, spans.begin());
  return SpanIndex(std::move(spans));
}

std::optional<ForkTree::Ancestor> ForkTree::parent_of(ProcessId id) const {
  const Process& child = processes_[id];
  if (!child.forked_from) return std::nullopt;
  return Ancestor{*child.forked_from, child.lifetime.begin};
}

std::optional<ForkTree::Ancestor> ForkTree::next_holder(ProcessId id, const Holdings& holdings,
                                                        u64 address, Range& addresses) const {
  const Node& node = nodes_[id];
  if (node.rank - node.top_rank < kShortPath) return parent_of(id);
  const Cover cover = holdings.find(address, node.rank - 1);
  addresses.intersect(cover.addresses);
  const bool is_on_path = cover.current && cover.current->time >= node.top_rank;
  return parent_of(by_rank_[is_on_path ? cover.current->time + 1 : node.top_rank]);
}

}  // namespace jitinject::model
