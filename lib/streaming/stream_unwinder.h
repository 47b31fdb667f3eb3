// Replaces the user stacks of a recording while it arrives.
//
// A stretch of records waits in memory until no older record can follow it, and is then walked with
// what the dumps hold. If some of its stacks need more than that, it is compressed and put on a
// shelf on disk, and tried again when the dumps have grown. So stretches reach the spool in any
// order, and each is a segment of its own.
#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "io/packed_spool.h"
#include "io/spool.h"
#include "streaming/growing_recording.h"
#include "streaming/provisional_session.h"
#include "streaming/stack_replacer.h"

namespace jitinject::streaming {

class StreamUnwinder {
 public:
  StreamUnwinder(const perfdata::Input& input, const session::Options& options,
                 session::StackForm form);

  // It leaves the memory of an earlier stretch in this one's place, if it has any to spare.
  void add(perfdata::Stretch& stretch);
  // Walks all that is left, and gives the recording's new segments.
  unwind::Statistics finish(std::vector<perfdata::Segment>& segments) &&;

 private:
  // A stretch that has stacks left.
  struct Waiting {
    size_t number = 0;
    u64 end = 0;        // its position, as recorded
    Unwalked contents;  // empty while it is on the shelf
    std::optional<Range> shelved_at;
    std::optional<size_t> loads_when_tried;
  };
  struct Attempt;

  void advance();
  void queue_what_can_go_on(const session::Session& session);
  void walk_ready(session::Session& session, StackReplacer::Dumps dumps);
  Attempt attempt(const Waiting& waiting, const StackReplacer& replacer) const;
  void commit(Waiting waiting, const Attempt& attempt);
  void shelve(Waiting waiting, Bytes packed);

  session::StackForm form_;
  GrowingRecording recording_;
  ProvisionalSession session_;

  std::deque<Waiting> arrived_;  // in memory and in order
  std::deque<Waiting> shelved_;  // in the order in which they will be looked at
  std::deque<Waiting> ready_;    // of either kind, and about to be walked
  size_t arrivals_ = 0;          // since the last walk
  std::vector<Buffer> spare_;    // New pages would cost more than walking the stacks in them.
  io::PackedSpool shelf_;

  io::Spool spool_;
  std::vector<Range> spooled_at_;  // by number
  unwind::WalkCounts counts_;
};

}  // namespace jitinject::streaming
