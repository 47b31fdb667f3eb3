#pragma once

#include "inject/edits.h"
#include "inject/options.h"

namespace jitinject::inject {

// The input's header, saying how the output is compressed. Level 0 is not at all.
perfdata::Header output_header(const recording::Recording& recording, int compression_level);

// Adds the images, and the native files that the options ask for, to the table of build ids.
void add_build_ids(perfdata::Header& header, const recording::Recording& recording,
                   const Options& options, const SeenCode& seen_code,
                   std::span<const ImageReference> images);

}  // namespace jitinject::inject
