#pragma once

#include <atomic>
#include <mutex>
#include <string_view>
#include <vector>

#include "base/bytes.h"

namespace jitinject {

// Times the passes of a run, and tells another thread how far the current one has come.
class Passes {
 public:
  struct Timing {
    std::string_view name;
    double wall_seconds = 0;
    double cpu_seconds = 0;
  };
  struct Progress {
    std::string_view name;
    u64 done = 0;
    u64 total = 0;  // 0 if unknown
  };

  // Ends the pass before. `name` must outlive this object.
  void begin(std::string_view name, u64 total_bytes = 0);
  void advance(u64 bytes) { done_.fetch_add(bytes, std::memory_order_relaxed); }
  Progress progress() const;

  // Ends the last pass.
  std::vector<Timing> finish();

 private:
  mutable std::mutex mutex_;
  std::vector<Timing> starts_;
  u64 total_ = 0;
  std::atomic<u64> done_ = 0;
};

}  // namespace jitinject
