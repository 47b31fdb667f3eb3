#pragma once

#include "inject/image_files.h"
#include "session/sample_walker.h"
#include "streaming/open.h"

namespace jitinject::inject {

struct Outcome {
  std::unique_ptr<session::Session> session;
  session::Coverage coverage;
  Plan plan;  // the one that worked
  std::vector<ImageFile> images;
  u64 functions = 0;  // in the images
  std::vector<std::string> warnings;
};

// Writes the recording and its images, and leaves `outputs` to be published.
Outcome inject(const Options& options, io::Outputs& outputs, Passes& passes);
// For an input that is open already.
Outcome inject(const streaming::Opened& input, const Options& options, io::Outputs& outputs,
               Passes& passes);

// For images that are published. The outputs are there by then, so a failure is only a warning.
void add_to_cache(const std::filesystem::path& cache, Outcome& outcome);
// Adds the native files that the session has read, as perf record does, so that the recording keeps
// its names when they are rebuilt.
void add_dsos_to_cache(const std::filesystem::path& cache, session::Session& session);

}  // namespace jitinject::inject
