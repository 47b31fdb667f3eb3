#pragma once

#include "model/tally.h"
#include "recording/code.h"
#include "unwind/walks.h"

namespace jitinject::inject {

// A recording with its code, and what became of its samples.
struct Analysis {
  std::shared_ptr<const recording::Recording> recording;
  std::unique_ptr<recording::Library> library;
  std::unique_ptr<recording::Code> code;
  model::Tallies tallies;
  std::optional<unwind::Walks> walks;
};

}  // namespace jitinject::inject
