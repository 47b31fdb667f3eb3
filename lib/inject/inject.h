#pragma once

#include "base/passes.h"
#include "inject/analysis.h"
#include "inject/mode.h"
#include "inject/options.h"

namespace jitinject::inject {

struct Outcome {
  Analysis analysis;
  Mode mode;
  std::vector<std::string> images;
  u64 functions = 0;  // in the images
  std::vector<std::string> warnings;
};

// Writes the output and its images.
Outcome inject(const Options& options, Passes& passes);

// Resolves and unwinds every sample as inject() would, and writes nothing.
Analysis analyse(const Options& options, Passes& passes);

}  // namespace jitinject::inject
