// For --off-cpu and --wall: which samples stand for which stretches of their threads' time.
#pragma once

#include "collect/options.h"
#include "collect/switches.h"
#include "recording/blocked_threads.h"
#include "session/sample_walker.h"

namespace jitinject::collect {

// A wait that began before the recording, and so has no sample.
struct UnseenWait {
  recording::BlockedThread thread;
  Range span;
};

class TimeSpent {
 public:
  // Throws, with the command that records them, if the events are not there.
  TimeSpent(const recording::Recording& recording, const Options& options, Passes& passes);

  // That of the waits is first.
  const std::vector<size_t>& events() const { return events_; }
  // A running sample's span is as long as the time that it stands for.
  Wait of(const session::ResolvedSample& sample) const;
  std::span<const UnseenWait> unseen_waits() const { return unseen_waits_; }
  u64 running_time(u32 tid) const { return switches_ ? switches_->running_time(tid) : 0; }
  WaitLosses losses() const { return switches_ ? switches_->losses() : WaitLosses{}; }

 private:
  const recording::Recording& recording_;
  std::vector<size_t> events_;
  std::vector<UnseenWait> unseen_waits_;
  std::optional<Switches> switches_;  // perf's own --off-cpu needs none
};

}  // namespace jitinject::collect
