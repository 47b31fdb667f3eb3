// From counts to advice. A finding is a warning if it cost names or samples that a user would miss.
#pragma once

#include "diagnose/account.h"
#include "diagnose/runtimes.h"

namespace jitinject::diagnose {

struct Suspect {
  model::ProcessId process = 0;
  const Runtime* runtime = nullptr;
  std::vector<const recording::Source*> sources;
  model::Tally tally;  // with that of the children that use its sources
  bool was_unwound = false;
};

std::vector<Finding> recording_findings(const recording::Recording& recording,
                                        const recording::Code& code, const model::Tally& total);

std::vector<Finding> unwind_findings(const unwind::Walks& walks);

std::vector<Finding> process_findings(const recording::Recording& recording,
                                      const recording::Code& code, const Suspect& suspect,
                                      const model::Tally& total);

}  // namespace jitinject::diagnose
