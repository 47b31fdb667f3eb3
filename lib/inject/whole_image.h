#pragma once

#include "base/passes.h"
#include "io/outputs.h"
#include "session/session.h"

namespace jitinject::inject {

struct WholeImage {
  u64 functions = 0;
  std::vector<std::string> warnings;
};

// Writes one ELF file with every function of some dumps, perf maps and recordings.
WholeImage write_whole_image(const std::vector<std::string>& inputs, io::Output& output,
                             const session::Options& options, Passes& passes);

}  // namespace jitinject::inject
