// From counts to advice. A finding is a warning if it cost names or samples that a user would miss.
#pragma once

#include "jit/runtimes.h"
#include "report/report.h"

namespace jitinject::report {

struct JitProcess {
  model::ProcessId process = 0;
  const jit::Runtime* runtime = nullptr;
  std::vector<const jit::Source*> sources;
  model::Tally tally;  // with that of the children that use its sources
};

std::vector<Finding> recording_findings(const recording::Recording& recording,
                                        const jit::Code& code, const model::Tally& total);

std::vector<Finding> unwind_findings(const unwind::Statistics& walks);

// Of `report`, only the totals are needed.
std::vector<Finding> process_findings(const recording::Recording& recording, const jit::Code& code,
                                      const JitProcess& jit_process, const Report& report);

// For the files that were taken to be another process's.
std::vector<Finding> set_aside_findings(const model::Process& process,
                                        const JitProcess& jit_process, bool is_warning);

}  // namespace jitinject::report
