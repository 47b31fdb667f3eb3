#pragma once

#include <array>
#include <atomic>
#include <csignal>
#include <functional>
#include <thread>

#include "recorder/launcher.h"
#include "recorder/perf_command.h"
#include "recorder/support.h"

namespace jitinject::recorder {

// One `perf record`, and the processes that it starts. A thread watches them until this is
// destroyed, and ends them on SIGINT, SIGTERM or SIGHUP, or when the time is up. A second signal
// kills them, and us.
class PerfRun {
 public:
  struct Plan {
    std::filesystem::path perf;
    PerfOptions options;
    Workload workload;   // Its command may be empty.
    std::string output;  // "-" for a pipe
    std::optional<std::chrono::nanoseconds> duration;
    rlim_t open_files = 0;
    std::function<void()> before_dying;
  };

  struct Ending {
    bool perf_failed = false;
    std::string perf_said;
    std::optional<pid_t> program;  // if it was started
    int exit_code = 0;             // the program's, or 0 if we ended it for the time
  };

  explicit PerfRun(Plan plan);
  PerfRun(const PerfRun&) = delete;
  PerfRun& operator=(const PerfRun&) = delete;
  ~PerfRun();

  // Where to read the recording. A pipe ends only when the runtimes have written their files.
  std::string input() const;
  // Returns when perf has begun to write to the pipe, or has ended.
  bool wait_for_output() const;
  // As on Ctrl-C, for when nobody reads the pipe any more.
  void abandon();
  const Ending& wait();

 private:
  using Clock = std::chrono::steady_clock;

  void watch(const std::stop_token& stop);
  void reap();
  void press_for_end();
  void signal_programs(int signal) const;
  void finish();
  [[noreturn]] void die(int signal) const;

  Plan plan_;
  std::optional<Launcher> launcher_;
  io::File said_;
  std::optional<io::File> read_end_;
  std::optional<io::File> write_end_;
  pid_t perf_ = 0;
  std::array<struct sigaction, 3> earlier_handlers_{};
  std::atomic<bool> is_abandoned_ = false;
  std::atomic<bool> has_ended_ = false;

  // Only the watcher has these until `has_ended_`.
  std::optional<int> perf_status_;
  std::optional<Clock::time_point> asked_to_end_;
  bool is_time_up_ = false;
  size_t steps_taken_ = 0;
  Ending ending_;

  std::jthread watcher_;
};

}  // namespace jitinject::recorder
