#pragma once

#include "base/passes.h"
#include "inject/mode.h"
#include "inject/options.h"
#include "model/tally.h"
#include "recording/code.h"

namespace jitinject::inject {

// A recording with its code, and what became of its samples.
struct Analysis {
  std::unique_ptr<recording::Recording> recording;
  std::unique_ptr<recording::Library> library;
  std::unique_ptr<recording::Code> code;
  std::vector<model::Tally> tallies;  // by ProcessId
};

struct Outcome {
  Analysis analysis;
  Mode mode;
  std::vector<std::string> images;
  u64 functions = 0;  // in the images
  std::vector<std::string> warnings;
};

// Writes the output and its images.
Outcome inject(const Options& options, Passes& passes);

// Resolves every sample as inject() would, and writes nothing.
Analysis analyse(const Options& options, Passes& passes);

}  // namespace jitinject::inject
