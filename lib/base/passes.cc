#include "base/passes.h"

#include <ctime>

namespace jitinject {
namespace {

double seconds_on(clockid_t clock) {
  timespec now{};
  clock_gettime(clock, &now);
  return static_cast<double>(now.tv_sec) + (static_cast<double>(now.tv_nsec) / 1e9);
}

}  // namespace

void Passes::begin(std::string_view name, u64 total_bytes) {
  const std::scoped_lock lock(mutex_);
  starts_.push_back({name, seconds_on(CLOCK_MONOTONIC), seconds_on(CLOCK_PROCESS_CPUTIME_ID)});
  total_ = total_bytes;
  done_ = 0;
}

Passes::Progress Passes::progress() const {
  const std::scoped_lock lock(mutex_);
  return {starts_.empty() ? "" : starts_.back().name, done_, total_};
}

std::vector<Passes::Timing> Passes::finish() {
  begin("");
  std::vector<Timing> timings;
  for (size_t i = 0; i + 1 < starts_.size(); ++i) {
    timings.push_back({starts_[i].name, starts_[i + 1].wall_seconds - starts_[i].wall_seconds,
                       starts_[i + 1].cpu_seconds - starts_[i].cpu_seconds});
  }
  return timings;
}

}  // namespace jitinject
