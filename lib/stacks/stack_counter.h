// Selects samples, weighs them, and adds up those with the same thread, labels and frames.
#pragma once

#include "profile/profile.h"
#include "session/sample_walker.h"
#include "stacks/event_fields.h"
#include "stacks/time_spent.h"

namespace jitinject::stacks {

// A stack's key has these words, then one for each label's value, then its sites, innermost first.
enum KeyWord : u8 {
  kPidWord,
  kTidWord,
  kProcessWord,
  kThreadNameWord,
  kCutWord,
  kStateWord,
  kFirstLabelWord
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
        weight_(earlier_weight),
        omissions_(omissions),
        timeline_(timeline) {}

  std::unique_ptr<session::SampleConsumer> make_consumer();

  const profile::StackTable& stacks() const { return stacks_; }
  const std::string& label_value(u32 word) const { return label_values_[word]; }
  Range times() const { return times_; }
  u64 running_time(u32 tid) const { return time_spent_ ? time_spent_->running_time(tid) : 0; }

 private:
  class Batch;
  struct Row;

  std::optional<Omissions::Filter> filter(const session::ResolvedSample& sample,
                                          const Wait& spent) const;
  std::vector<Range> selected_parts(Range wait) const;
  void add_times(const Row& row, u32 stack, u64 weight);
  void append_key(const session::ResolvedSample& sample, profile::State state,
                  std::vector<u32>& words);
  void add(const Row& row, Words key);

  const recording::Recording& recording_;
  const Selection& selection_;
  EventFields fields_;
  std::vector<Range> selected_times_;
  const TimeSpent* time_spent_;
  std::mutex labels_mutex_;
  profile::Interner<std::string> label_values_;

  // Only add() changes these, for one sample at a time.
  u64 weight_;
  Omissions& omissions_;
  profile::Timeline* timeline_;
  profile::StackTable stacks_;
  Range times_;
};

}  // namespace jitinject::stacks
