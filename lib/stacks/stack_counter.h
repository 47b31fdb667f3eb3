// The serial half of the pass over the samples: weighs them, and adds up those with equal keys.
#pragma once

#include "stacks/sample_reader.h"

namespace jitinject::stacks {

class StackCounter {
 public:
  // `earlier_weight` is that of the recordings before this one. `timeline` may be null.
  StackCounter(Reading& reading, u64 earlier_weight, Omissions& omissions,
               profile::Timeline* timeline)
      : reading_(reading), weight_(earlier_weight), omissions_(omissions), timeline_(timeline) {}

  // In the recording's order.
  void count(const Batch& batch);
  void finish();

  const profile::StackTable& stacks() const { return stacks_; }
  Range times() const { return times_; }

 private:
  struct Weighed {
    profile::Totals totals;
    u64 time;
    i32 cpu;
  };
  struct Waiting {
    std::vector<u32> key;
    Weighed sample;
  };
  using Cookie = std::pair<u32, u64>;  // with the thread that it belongs to
  using UserParts = std::map<Cookie, std::vector<u32>>;

  std::optional<Weighed> weigh(const Batch::Row& row);
  void add(profile::Words key, u32 hash, const Weighed& sample);
  void add_joined(Waiting waiting, profile::Words user_part);
  void await_user_part(Cookie cookie, Waiting waiting);
  void take_user_part(Cookie cookie, profile::Words sites);

  Reading& reading_;
  u64 weight_;
  Omissions& omissions_;
  profile::Timeline* timeline_;
  profile::StackTable stacks_;
  Range times_;
  std::map<std::pair<u64, u32>, u64> counters_;  // the last value, by id and thread
  std::multimap<Cookie, Waiting> waiting_;
  // Another CPU's buffer can put a user part before its samples, so the recent ones are kept.
  std::array<UserParts, 2> recent_parts_;
};

}  // namespace jitinject::stacks
