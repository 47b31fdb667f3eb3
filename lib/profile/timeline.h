#pragma once

#include <functional>
#include <optional>

#include "io/spool.h"

namespace jitinject::profile {

// When each sample of one recording was taken. It grows with them, so it is kept on disk.
class Timeline {
 public:
  static constexpr u32 kNoStack = UINT32_MAX;

  struct Moment {
    u64 time = 0;
    u32 stack = 0;
    i32 cpu = -1;
  };

  void add(const Moment& moment);
  // Ends the adding, and renumbers the stacks. Moments that get kNoStack are left out.
  void close(std::vector<u32> new_numbers);
  void for_each(const std::function<void(const Moment&)>& visit) const;

 private:
  static constexpr size_t kBatch = 16384;

  io::Spool spool_{"the timeline"};
  std::vector<Moment> batch_;
  std::optional<io::File> file_;
  std::vector<u32> new_numbers_;
};

}  // namespace jitinject::profile
