// From counts to advice. A finding is a warning if it cost names or samples that a user would miss.
#pragma once

#include "advice/report.h"
#include "runtimes/runtimes.h"
#include "session/sample_walker.h"

namespace jitinject::advice {

// Runtimes leave a few stubs undescribed, and a system-wide recording has bystanders.
inline bool is_noticeable(u64 part, u64 whole) { return part > 0 && 100 * part >= whole; }

// What the findings about one recording are drawn from.
struct Evidence {
  const recording::Recording& recording;
  const jit::Code& code;
  const session::Coverage& coverage;
  const model::Tally& total;
  std::vector<std::string> command;  // perf's, with the program's
  std::vector<std::string> event_names;
  // If so, remedies are in the terms of `jitinject record`, which has removed the raw files.
  bool is_by_record = false;

  // No advice may ask for what the command did.
  bool command_has(std::string_view text) const {
    return std::ranges::any_of(
        command, [&](const std::string& word) { return word.find(text) != std::string::npos; });
  }
};

struct JitProcess {
  model::ProcessId process = 0;
  const runtimes::Runtime* runtime = nullptr;
  std::vector<const jit::Source*> sources;
  model::Tally tally;  // with that of the children that use its sources
};

std::string name_and_pid(const model::Process& process);
// The few files with the highest counts, as a list.
std::string worst_of(const unwind::Statistics::CountsByFile& counts);

// Damage, clocks and losses.
std::vector<Finding> recording_findings(const Evidence& evidence);

// Stacks that the kernel or the unwinder cut. `runtimes` are those that were recorded.
std::vector<Finding> cut_stack_findings(const Evidence& evidence,
                                        std::span<const runtimes::Runtime* const> runtimes);
// Call chains that stop for want of frame pointers. `tally` is of those whom `who` names.
std::vector<Finding> frame_pointer_findings(const Evidence& evidence, const model::Tally& tally,
                                            const runtimes::Runtime* runtime,
                                            const std::string& who);

// Native and kernel code. `gaps` is null if no frames were named.
std::vector<Finding> native_findings(const Evidence& evidence, const NameGaps* gaps);

// Source maps that were looked for, and not used.
std::vector<Finding> source_map_findings(std::span<const debuginfo::MapProblem> problems);

// WebAssembly guests without lines, and files that were not used for them.
std::vector<Finding> wasm_findings(std::span<const guests::Problem> problems);

// JIT code.
std::vector<Finding> process_findings(const Evidence& evidence, const JitProcess& jit_process);
// For the files that were taken to be another process's.
std::vector<Finding> set_aside_findings(const model::Process& process,
                                        const JitProcess& jit_process, bool is_warning);

}  // namespace jitinject::advice
