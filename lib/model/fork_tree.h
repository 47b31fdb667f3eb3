// A forked child has what its ancestors had, and a chain of forks can be as long as a recording.
// This finds the ancestors that have something at an address without visiting the others.
//
// The tree is cut into paths, each of which follows the child with the most descendants. Going up
// from any process then crosses at most log2(n) of them. Processes are ranked so that a path's
// ranks are consecutive, and one SpanIndex, with ranks for times, answers for a whole path at once.
#pragma once

#include <functional>

#include "model/process.h"
#include "model/span_index.h"

namespace jitinject::model {

class ForkTree {
 public:
  ForkTree() = default;
  explicit ForkTree(std::span<const Process> processes);

  // A process's descendants have the ranks that follow its own. This is all of those.
  Range ranks_under(ProcessId id) const { return Range::sized(nodes_[id].rank, nodes_[id].size); }

  // Where processes have things of one kind, such as mapped files.
  using Holdings = SpanIndex;
  enum class When : u8 { kAtFork, kEver };
  using SpansOf = std::function<void(ProcessId id, std::vector<Span>& spans)>;
  Holdings index(When when, const SpansOf& append_spans_of) const;

  struct Ancestor {
    ProcessId id = 0;
    u64 fork_time = 0;  // of the child through which it is one
  };
  // The nearest ancestor that may hold `address`. Narrows `addresses` to those with that answer.
  std::optional<Ancestor> next_holder(ProcessId id, const Holdings& holdings, u64 address,
                                      Range& addresses) const;

 private:
  struct Node {
    u32 rank = 0;
    u32 size = 1;      // with its descendants
    u32 top_rank = 0;  // of its path
  };

  std::optional<Ancestor> parent_of(ProcessId id) const;

  std::span<const Process> processes_;
  std::vector<Node> nodes_;
  std::vector<ProcessId> by_rank_;
};

}  // namespace jitinject::model
