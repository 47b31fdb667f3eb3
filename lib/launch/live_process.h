#pragma once

#include <set>

#include "launch/attached_jvm.h"
#include "recording/blocked_threads.h"
#include "runtimes/runtimes.h"
#include "session/session.h"

namespace jitinject::launch {

// A process that we attach to. Its files stay in reach if it is in a container, even after its end.
class LiveProcess {
 public:
  // Throws Error if there is none, or we may not look at it.
  explicit LiveProcess(pid_t pid);

  bool needs_user_stacks() const { return runtime_ && runtime_->needs_user_stacks(); }
  // It comes before the recording. Returns what to say if its JIT code will lack names or lines.
  std::optional<std::string> turn_on_support();
  bool writes_map_on_request() const { return jvm_ && jvm_->needs_finish(); }

  // Those of its threads that are not running now.
  std::vector<recording::BlockedThread> blocked_threads() const;

  // Has a runtime that writes its map on request do so. Returns a warning if that fails.
  std::optional<std::string> request_map() { return jvm_ ? jvm_->finish() : std::nullopt; }
  void add_files_to(session::Options& options) const;
  // Its dumps and map, as they are now.
  std::vector<std::filesystem::path> files() const;
  // Those that we made it write are otherwise removed.
  void keep_files() {
    if (jvm_) jvm_->keep_files();
  }

 private:
  std::optional<std::filesystem::path> reach(const std::filesystem::path& its_path) const;
  std::optional<std::filesystem::path> map() const;

  pid_t pid_;
  u32 inner_pid_;  // in its own namespace
  uid_t owner_ = 0;
  std::string name_;
  const runtimes::Runtime* runtime_ = nullptr;
  std::set<std::string> dumps_;  // by its own paths
  std::vector<io::File> held_;
  std::filesystem::path root_ = "/";
  std::unique_ptr<AttachedJvm> jvm_;  // It needs `held_`.
};

}  // namespace jitinject::launch
