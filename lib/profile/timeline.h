#pragma once

#include <functional>

#include "base/range.h"
#include "io/spool.h"

namespace jitinject::profile {

// When each sample was taken, in no particular order. It grows with them, so it is kept on disk.
class Timeline {
 public:
  static constexpr u32 kNoStack = UINT32_MAX;

  struct Moment {
    u64 time = 0;
    u32 stack = 0;  // the id in a tally, but a StackId when it is read back
    i32 cpu = -1;
    u64 weight = 1;    // its period, unless the measure has weights of its own
    u64 duration = 0;  // of a wait, which starts at `time`

    Range span() const { return Range::sized(time, std::max<u64>(duration, 1)); }
  };

  void add(std::span<const Moment> moments);
  // Renumbers the stacks of the moments added since the last call. Those that get kNoStack are left
  // out.
  void end_recording(std::vector<u32> new_numbers);
  // Renumbers those of all recordings once more.
  void renumber(std::span<const u32> new_numbers);
  // Threads may read parts at once. They do not depend on how the moments were added.
  size_t part_count() const { return parts_.size(); }
  void for_each_in(size_t part, const std::function<void(const Moment&)>& visit) const;
  // What the moments of each recording span. Some may be empty.
  const std::vector<Range>& spans() const { return spans_; }

 private:
  static constexpr size_t kBatch = 16384;

  struct Part {
    Range bytes;  // of the spool
    size_t recording = 0;
  };

  io::Spool spool_{"the timeline"};
  std::vector<Moment> batch_;
  std::vector<Part> parts_;
  std::vector<Range> spans_{Range{}};
  std::vector<std::vector<u32>> numbers_;  // for each recording
};

}  // namespace jitinject::profile
