#pragma once

#include "jit/code.h"
#include "model/tally.h"
#include "unwind/statistics.h"

namespace jitinject::inject {

// A recording with its code, and what became of its samples.
struct Analysis {
  std::shared_ptr<const recording::Recording> recording;
  std::unique_ptr<jit::FunctionStore> functions;
  std::unique_ptr<jit::Code> code;
  model::Tallies tallies;
  std::optional<unwind::Statistics> walks;
};

}  // namespace jitinject::inject
