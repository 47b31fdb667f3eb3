// Selects samples, weighs them, and adds up those with the same thread, labels and frames.
#pragma once

#include "collect/event_fields.h"
#include "collect/omissions.h"
#include "collect/time_spent.h"
#include "profile/stack_tally.h"
#include "profile/timeline.h"
#include "session/sample_walker.h"

namespace jitinject::collect {

// What tells samples with the same frames apart.
struct StackHead {
  u32 pid = 0;
  u32 tid = 0;
  model::ProcessId process = 0;
  model::Threads::NameId thread_name = 0;
  u32 cut_at = 0;  // as in ResolvedSample
  profile::State state = profile::State::kRunning;
  std::vector<std::string> labels;

  size_t hash() const {
    size_t hash = hash_of(tid, process, thread_name, cut_at, state);
    for (const std::string& label : labels) hash = hash_of(hash, label);
    return hash;
  }
  bool operator==(const StackHead&) const = default;
};

// A counter serves one recording.
class StackCounter {
 public:
  // `times` are what --time selects. `time_spent` is null unless waits count.
  StackCounter(const recording::Recording& recording, const Options& options, EventFields fields,
               std::vector<Range> times, profile::Timeline* timeline = nullptr,
               const TimeSpent* time_spent = nullptr)
      : recording_(recording),
        options_(options),
        fields_(std::move(fields)),
        selected_times_(std::move(times)),
        time_spent_(time_spent),
        timeline_(timeline) {}

  std::unique_ptr<session::SampleConsumer> make_consumer();

  // After the walk. `sites` are the frames that stand for its stack.
  void add(const UnseenWait& wait, Words sites);

  // A key is the number of a head, and then sites, innermost first. Positions are those of samples.
  profile::StackTally& stacks() { return stacks_; }
  std::vector<StackHead> take_heads() { return heads_.take_all(); }
  u64 position_limit() const { return position_limit_; }
  Range times() const { return times_; }
  const Omissions& omissions() const { return omissions_; }

 private:
  class Batch;

  profile::StackTally::Batch& batch_of_worker();

  std::optional<profile::Filter> filter(const session::ResolvedSample& sample,
                                        const Wait& spent) const;
  std::vector<Range> selected_parts(Range wait) const;

  const recording::Recording& recording_;
  const Options& options_;
  EventFields fields_;
  std::vector<Range> selected_times_;
  const TimeSpent* time_spent_;
  // A batch is a worker's and not a chunk's, so that its memory stays in one core's cache.
  PerWorker<profile::StackTally::Batch> batches_;
  SharedNumbering<StackHead> heads_;
  profile::StackTally stacks_;

  // These change for one chunk at a time, in order.
  Omissions omissions_;
  profile::Timeline* timeline_;
  Range times_;
  u64 position_limit_ = recording_.scan().size();
};

}  // namespace jitinject::collect
