// Selects samples, weighs them, and adds up those with the same thread, labels and frames.
#pragma once

#include "profile/profile.h"
#include "profile/stack_tally.h"
#include "session/sample_walker.h"
#include "stacks/event_fields.h"
#include "stacks/time_spent.h"

namespace jitinject::stacks {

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
    size_t hash = profile::hash_of(tid, process, thread_name, cut_at, state);
    for (const std::string& label : labels) hash = profile::hash_of(hash, label);
    return hash;
  }
  bool operator==(const StackHead&) const = default;
};

// For one recording.
class StackCounter {
 public:
  // `times` are what --time selects, and `earlier_weight` is that of the recordings before this
  // one. `timeline` may be null, and so is `time_spent` unless waits count.
  StackCounter(const recording::Recording& recording, const Options& options, EventFields fields,
               std::vector<Range> times, u64 earlier_weight, Omissions& omissions,
               profile::Timeline* timeline, const TimeSpent* time_spent = nullptr)
      : recording_(recording),
        selection_(options.selection),
        fields_(std::move(fields)),
        selected_times_(std::move(times)),
        time_spent_(time_spent),
        needs_each_sample_(timeline || time_spent || options.weight),
        weight_(earlier_weight),
        omissions_(omissions),
        timeline_(timeline) {}

  std::unique_ptr<session::SampleConsumer> make_consumer();

  // A key is the number of a head, and then sites, innermost first. Positions are those of samples.
  profile::StackTally& stacks() { return stacks_; }
  std::vector<StackHead> heads() { return heads_.all(); }
  Range times() const { return times_; }
  u64 running_time(u32 tid) const { return time_spent_ ? time_spent_->running_time(tid) : 0; }

 private:
  class Batch;

  std::optional<Omissions::Filter> filter(const session::ResolvedSample& sample,
                                          const Wait& spent) const;
  std::vector<Range> selected_parts(Range wait) const;

  const recording::Recording& recording_;
  const Selection& selection_;
  EventFields fields_;
  std::vector<Range> selected_times_;
  const TimeSpent* time_spent_;
  bool needs_each_sample_;  // for the timeline, or because weights can overflow
  // Not one for each chunk, whose memory would travel from one core's cache to another's.
  PerWorker<profile::StackTally::Batch> batches_;
  SharedNumbering<StackHead> heads_{1024};
  profile::StackTally stacks_;

  // These change for one chunk at a time, in order.
  u64 weight_;
  Omissions& omissions_;
  profile::Timeline* timeline_;
  Range times_;
};

}  // namespace jitinject::stacks
