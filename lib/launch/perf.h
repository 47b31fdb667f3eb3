#pragma once

#include <optional>
#include <stdexcept>

#include "io/file.h"
#include "launch/perf_command.h"

namespace jitinject::launch {

// perf gave up before it recorded anything. The text is the remedy, if we know one.
class PerfRefused : public std::runtime_error {
 public:
  PerfRefused(const std::optional<std::string>& remedy, std::string its_words)
      : std::runtime_error(remedy.value_or("perf record failed")),
        has_remedy(remedy),
        said(std::move(its_words)) {}

  bool has_remedy;
  std::string said;
};

// One `perf record`, in a process group of its own so that Ctrl-C does not end it early.
//
// Its workload is a shell that only waits on a socket of ours, the sentinel. perf starts that once
// it is recording, and stops when that exits, which it also does if we are killed.
class Perf {
 public:
  struct Plan {
    std::filesystem::path program;
    PerfOptions options;
    std::string output;     // "-" for a pipe
    Arguments description;  // of the run, for the recording to keep: see recorded_command.h
    std::function<void()> while_starting;  // It is called at each try, and may not take long.
  };

  // Returns when perf is recording, or waits for its pipe to be read. Throws PerfRefused.
  explicit Perf(Plan plan);

  pid_t pid() const { return pid_; }
  // It becomes readable when perf is recording.
  int sentinel() const { return sentinel_ ? sentinel_->descriptor() : -1; }
  void stop() { sentinel_.reset(); }
  std::string said() const;
  static bool has_failed(int wait_status);

  // Where to read the recording from a pipe, which ends only after end_pipe().
  std::string pipe_path() const;
  void end_pipe() { write_end_.reset(); }
  // For when nobody reads the pipe any more.
  void abandon_pipe() { read_end_.reset(); }

 private:
  bool try_to_start(const Plan& plan);

  pid_t pid_ = 0;
  std::optional<io::File> said_;
  std::optional<io::File> sentinel_;
  std::optional<io::File> read_end_;
  std::optional<io::File> write_end_;
};

}  // namespace jitinject::launch
