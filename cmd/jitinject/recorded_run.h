// One run of `record`: from starting the program to tidying up after it.
#pragma once

#include "launch/live_process.h"
#include "launch/perf.h"
#include "launch/program.h"
#include "launch/support.h"
#include "recorded_outputs.h"

namespace jitinject::cli {

struct RunPlan {
  std::filesystem::path perf;
  launch::PerfOptions options;
  launch::Workload workload;                   // Its command may be empty.
  std::optional<std::filesystem::path> place;  // for the preloaded library, if it is needed
  std::vector<launch::LiveProcess> attached;
  std::optional<std::chrono::nanoseconds> duration;
  std::string keep_raw;
  launch::Inheritance inheritance;
  bool verbose = false;
  bool copies_cwasms = false;
};

// Returns the program's exit code, or else ours.
ExitCode record_run(RunPlan plan, RecordedOutputs& outputs, ProfileFlags& flags, Passes& passes);

}  // namespace jitinject::cli
