// How long each thread stayed off the CPU, from the context switches of a recording.
#pragma once

#include <unordered_map>

#include "perfdata/tracepoints.h"
#include "profile/records.h"
#include "recording/recording.h"

namespace jitinject::collect {

struct Wait {
  Range span;
  profile::State state = profile::State::kOffCpu;
};

// What the recording could not tell.
struct WaitLosses {
  u64 waits = 0;      // all that were sampled
  u64 clipped = 0;    // at lost records
  u64 endless = 0;    // The thread's return was not recorded, so they count for nothing.
  u64 unsampled = 0;  // switches without a stack

  WaitLosses& operator+=(const WaitLosses& more) {
    return *this = {waits + more.waits, clipped + more.clipped, endless + more.endless,
                    unsampled + more.unsampled};
  }
};

class Switches {
 public:
  // `event` is sampled whenever a thread leaves the CPU.
  Switches(const recording::Recording& recording, const perfdata::EventLayout& event,
           Passes& passes);

  // False if the recording does not say when threads came back.
  bool has_returns() const { return has_returns_; }
  // The wait that began with this sample. Its span may be empty.
  Wait wait_after(const perfdata::Sample& sample) const;
  u64 running_time(u32 tid) const;
  // If the thread was off the CPU when the recording began, when it came back, or UINT64_MAX if it
  // never did. Otherwise 0.
  u64 end_of_first_wait(u32 tid) const;
  const WaitLosses& losses() const { return losses_; }

 private:
  struct Mark {
    enum Kind : u8 { kSample, kBlocked, kPreempted, kIn, kExit, kExec, kLatest, kLost };
    u64 time = 0;
    u32 owner = 0;  // a thread; for the last two kinds, a CPU
    Kind kind = kSample;
    u32 sampled_tid = 0;  // see thread_of()

    bool is_out() const { return kind == kBlocked || kind == kPreempted; }
  };
  struct Found {
    u32 tid = 0;
    u64 sampled = 0;
    Wait wait;
  };
  struct Fields {
    perfdata::Field previous;
    perfdata::Field state;
    perfdata::Field next;
  };

  void mark_chunk(const recording::Chunk& chunk, Bytes records, std::vector<Mark>& marks) const;
  void mark_sample(const perfdata::Sample& sample, std::vector<Mark>& marks) const;
  u32 thread_of(const perfdata::Sample& sample) const;
  void take_gaps(std::vector<Mark>& marks);
  void add_thread(std::span<const Mark> marks);
  Wait wait_at(std::span<const Mark> marks, size_t sample);

  const recording::Recording& recording_;
  const perfdata::EventLayout& event_;
  std::optional<Fields> fields_;  // of sched_switch, if there are no SWITCH records
  bool has_returns_ = false;
  std::vector<Range> gaps_;   // in which records were lost; in order, and apart
  std::vector<Found> waits_;  // by thread and time
  std::unordered_map<u32, u64> running_times_;
  std::unordered_map<u32, u64> first_returns_;  // of the threads that have marks
  WaitLosses losses_;
};

}  // namespace jitinject::collect
