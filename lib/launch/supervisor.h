#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <map>
#include <set>
#include <thread>

#include "launch/perf.h"
#include "launch/process_tree.h"
#include "launch/program.h"
#include "launch/signals.h"

namespace jitinject::launch {

// Sees a run through, on a thread of its own: releases the program once perf is recording, passes
// signals on, and stops perf when the program has ended. docs/record.md has the rules for ending.
class Supervisor {
 public:
  struct Plan {
    std::optional<std::chrono::nanoseconds> duration;
    bool ends_with_perf = false;  // The command only says for how long others are recorded.
    std::set<pid_t> bystanders;   // children of ours that are no part of the run
    std::function<void(std::string_view)> say;
    std::function<void()> before_dying;  // for a Ctrl-C while the outputs are being written
  };

  struct Ending {
    std::chrono::steady_clock::time_point time;  // at which perf was told to stop
    bool has_begun = false;
    int start_error = 0;  // the errno for which the program could not run
    int exit_code = 0;    // the program's, or 0 if we ended it for the time
    bool was_asked_to_end = false;
    bool perf_failed = false;
    bool perf_left_early = false;
    std::vector<Descendant> survivors;
  };

  // `program` is null if there is no command.
  Supervisor(Plan plan, const Signals& signals, Program* program, Perf& perf);
  Supervisor(const Supervisor&) = delete;
  Supervisor& operator=(const Supervisor&) = delete;
  ~Supervisor();

  // Returns when the program and perf have ended.
  const Ending& wait() const;

 private:
  using Clock = std::chrono::steady_clock;
  enum class Stage : u8 { kStarting, kRecording, kStoppingPerf, kEnded };

  // A request to end the run, which may come as several signals.
  struct Request {
    int signal;
    Clock::time_point time;
    bool has_offered_force = false;
  };

  void watch(const std::stop_token& stop);
  void reap();
  void on_signal(int signal);
  void pass_signals_on();
  void send(int signal, bool group_has_it) const;
  void offer_force();
  void try_to_begin();
  bool is_run_over();
  void stop_perf();
  void finish();

  std::vector<Descendant> family() const;
  // Those that a Ctrl-C would reach.
  std::vector<Descendant> foreground() const;
  // Those of them that the request will end.
  std::vector<Descendant> awaited() const;

  Plan plan_;
  const Signals& signals_;
  Program* program_;
  Perf& perf_;
  std::atomic<bool> has_ended_ = false;

  // Only the thread has these until `has_ended_`.
  Stage stage_ = Stage::kStarting;
  Clock::time_point began_;
  std::optional<Request> request_;
  std::map<int, Clock::time_point> to_pass_on_;  // by signal, when it came
  std::optional<Clock::time_point> program_ended_;
  std::optional<Clock::time_point> perf_ended_;
  bool is_time_up_ = false;
  bool gave_up_waiting_ = false;
  Ending ending_;

  std::jthread thread_;
};

// "name (pid 1), name (pid 2) and 3 more".
std::string list_of(const std::vector<Descendant>& processes);

}  // namespace jitinject::launch
