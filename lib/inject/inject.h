#pragma once

#include "base/passes.h"
#include "inject/address_mode.h"
#include "inject/analysis.h"
#include "inject/image_files.h"
#include "inject/options.h"

namespace jitinject::inject {

struct Outcome {
  Analysis analysis;
  AddressMode mode;
  std::vector<ImageFile> images;
  u64 functions = 0;  // in the images
  std::vector<std::string> warnings;
};

// Writes the recording and its images, and leaves `outputs` to be published.
Outcome inject(const Options& options, io::Outputs& outputs, Passes& passes);

// Links the published images into perf's build-id cache. A failure is only a warning.
void add_to_cache(const std::filesystem::path& cache, Outcome& outcome);

// Resolves and unwinds every sample as inject() would, and writes nothing.
Analysis analyse(const Options& options, Passes& passes);

}  // namespace jitinject::inject
