// One run of `record`: from starting the program to tidying up after it.
#pragma once

#include "recorded_outputs.h"
#include "recorder/live_process.h"
#include "recorder/perf.h"
#include "recorder/program.h"
#include "recorder/support.h"

namespace jitinject::cli {

struct RunPlan {
  std::filesystem::path perf;
  recorder::PerfOptions options;
  recorder::Workload workload;                 // Its command may be empty.
  std::optional<std::filesystem::path> place;  // for the preloaded library, if it is needed
  std::vector<recorder::LiveProcess> attached;
  std::optional<std::chrono::nanoseconds> duration;
  std::string keep_raw;
  recorder::Inheritance inheritance;
  bool verbose = false;
};

// Returns the program's exit code, or else ours.
ExitCode record_run(RunPlan plan, RecordedOutputs& outputs, ProfileFlags& flags, Passes& passes);

}  // namespace jitinject::cli
