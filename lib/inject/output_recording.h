// Where the new recording goes, and what its header says.
#pragma once

#include "inject/edits.h"
#include "inject/plan.h"
#include "io/outputs.h"

namespace jitinject::inject {

io::Output& add_recording(const Options& options, io::Outputs& outputs);

// A --kcore recording is a folder, and so is its output. Returns a warning if it cannot be.
std::optional<std::string> carry_kcore_over(const recording::Recording& recording,
                                            const Options& options, io::Output& output);

// The input's header, saying how the output is compressed. Level 0 is not at all.
perfdata::Header output_header(const recording::Recording& recording, int compression_level);

// Adds the images, and the native files that the options ask for, to the table of build ids.
void add_build_ids(perfdata::Header& header, const session::Session& session,
                   const Options& options, const SeenCode& seen_code,
                   std::span<const ImageReference> images);

}  // namespace jitinject::inject
