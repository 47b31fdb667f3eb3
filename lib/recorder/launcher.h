// perf does not start the user's program itself, but a second jitinject that then becomes it. That
// gives the program back its standard streams and signals, which perf must not have.
#pragma once

#include <sys/resource.h>

#include "io/file.h"
#include "recorder/child_process.h"
#include "recording/recorded_command.h"

namespace jitinject::recorder {

using recording::kLauncherWord;

// Our side, until the launcher has run.
class Launcher {
 public:
  // `open_files` is the soft limit that we were started with.
  explicit Launcher(rlim_t open_files);

  // Adds the launcher to the end of perf's arguments, for the command to follow.
  void add_to(Spawn& perf) const;
  // The program's pid, if it has been started.
  std::optional<pid_t> pid() const;

 private:
  rlim_t open_files_;
  io::File output_;
  io::File errors_;
  io::File pid_;
};

// `arguments` follow kLauncherWord. It returns, with an exit code, only if the program cannot run.
int become_program(Words arguments);

}  // namespace jitinject::recorder
