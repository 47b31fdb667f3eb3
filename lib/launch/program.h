// The user's program is our own child, and not perf's, so it inherits nothing of perf's. It waits
// between fork and exec until perf has attached to it.
#pragma once

#include <sys/resource.h>

#include <csignal>
#include <optional>

#include "io/file.h"
#include "launch/child_process.h"

namespace jitinject::launch {

// What we were started with, and change for ourselves.
struct Inheritance {
  static Inheritance of_this_process();

  rlimit open_files{};
  sigset_t blocked{};
  sigset_t ignored{};
};

class Program {
 public:
  // `variables` go on top of our environment.
  Program(Arguments command, const Variables& variables, const Inheritance& inheritance);
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;
  // One that was not released exits without running.
  ~Program();

  pid_t pid() const { return pid_; }
  // Lets it run. Returns 0, or the errno for which it cannot.
  int release();

 private:
  pid_t pid_ = 0;
  std::optional<io::File> gate_;
};

}  // namespace jitinject::launch
