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
};

std::vector<Finding> recording_findings(const recording::Recording& recording,
                                        const recording::Code& code, const model::Tally& total);

std::vector<Finding> unwind_findings(const unwind::Walks& walks);

// Of `account`, only the totals are needed.
std::vector<Finding> process_findings(const recording::Recording& recording,
                                      const recording::Code& code, const Suspect& suspect,
                                      const Account& account);

// For the files that were taken to be another process's.
std::vector<Finding> set_aside_findings(const model::Process& process, const Suspect& suspect,
                                        bool is_warning);

}  // namespace jitinject::diagnose
