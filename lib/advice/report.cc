#include "advice/report.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "advice/codes.h"
#include "advice/findings.h"
#include "base/text.h"
#include "jit/recognition.h"
#include "perfdata/event_descriptions.h"
#include "recording/recorded_command.h"

namespace jitinject::advice {
namespace {

using jit::Clock;
using jit::Source;
using model::ProcessId;

std::vector<std::string> mended_in(const Source& source) {
  std::vector<std::string> mended;
  const jitdump::Dump* dump = source.file ? source.file->dump() : nullptr;
  if (!dump) return mended;
  if (source.markers.empty() && !source.named_by_user) {
    mended.emplace_back("the recording does not mention it; matched by the pid in its name");
  }
  if (source.clock == Clock::kConverted)
    mended.emplace_back("cycle counts converted to perf's clock");
  if (source.line_bias)
    mended.push_back(fmt::format("line addresses moved back by {} bytes", source.line_bias));
  if (dump->header().swapped) mended.emplace_back("read in the other byte order");
  if (dump->health().damaged_bytes) mended.emplace_back("records after the damage recovered");
  return mended;
}

SourceReport describe(const Source& source) {
  SourceReport report;
  constexpr std::array<std::string_view, 3> kKinds{"dump", "map", "cwasm"};
  report.kind = kKinds[static_cast<size_t>(source.kind)];
  if (source.file) {
    report.status = "used";
    report.path = source.file->path();
    report.functions = source.file->function_count();
    report.has_lines = source.file->dump() && source.file->dump()->has_lines();
  } else {
    report.status = source.problem ? "unusable" : "missing";
    report.path = source.problem ? source.problem->file() : source.recorded_path;
  }
  report.searched = source.searched;
  report.mended = mended_in(source);
  return report;
}

// For each process, the nearest that has dumps or maps of its own, or else itself. A child that
// runs its parent's code loses names by its parent's faults, so it counts there.
std::vector<ProcessId> providers_of(const model::Processes& processes, const jit::Code& code) {
  std::vector<bool> provides(processes.all().size());
  for (const Source& source : code.sources()) {
    if (!source.is_set_aside) provides[source.process] = true;
  }
  std::vector<ProcessId> providers(provides.size());
  for (ProcessId id = 0; id < providers.size(); ++id) {
    const std::optional<ProcessId> parent = processes[id].forked_from;
    const bool inherits = parent && !provides[id] && provides[providers[*parent]];
    providers[id] = inherits ? providers[*parent] : id;
  }
  return providers;
}

// The processes that have, or could have, JIT code.
std::map<ProcessId, JitProcess> jit_processes_of(const model::Processes& processes,
                                                 const jit::Code& code,
                                                 const model::Tallies& tallies,
                                                 std::span<const ProcessId> providers) {
  jit::ProcessRuntimes runtimes(processes);
  std::map<ProcessId, JitProcess> jit_processes;
  const auto jit_process = [&](ProcessId id) -> JitProcess& {
    return jit_processes.try_emplace(id, JitProcess{id, runtimes.first_of(id)}).first->second;
  };
  for (const Source& source : code.sources())
    jit_process(source.process).sources.push_back(&source);
  for (const auto& [id, tally] : tallies) {
    const bool ran_jit_code = tally.jit_samples() + tally.named_frames + tally.unnamed_frames > 0;
    if (ran_jit_code || (tally.samples > 0 && runtimes.first_of(id))) jit_process(id);
    if (jit_processes.contains(providers[id])) jit_process(providers[id]).tally += tally;
  }
  return jit_processes;
}

// Those that belong to no process with JIT code.
std::vector<Finding> general_findings(const Evidence& evidence,
                                      const std::map<ProcessId, JitProcess>& jit_processes,
                                      std::span<const ProcessId> providers, const NameGaps* gaps) {
  std::vector<const runtimes::Runtime*> runtimes;
  for (const auto& [id, jit_process] : jit_processes) {
    if (!std::ranges::count(runtimes, jit_process.runtime)) runtimes.push_back(jit_process.runtime);
  }
  model::Tally native;
  for (const auto& [id, tally] : evidence.coverage.tallies) {
    if (!jit_processes.contains(providers[id])) native += tally;
  }

  std::vector<Finding> findings = recording_findings(evidence);
  const auto add = [&](std::vector<Finding> more) {
    std::ranges::move(more, std::back_inserter(findings));
  };
  add(cut_stack_findings(evidence, runtimes));
  add(frame_pointer_findings(evidence, native, nullptr, "processes without JIT code"));
  add(native_findings(evidence, gaps));
  return findings;
}

void count_judged(const model::Processes& processes, const model::Tallies& tallies,
                  Report& report) {
  std::vector<bool> has_trampolines(processes.all().size());
  for (ProcessId id = 0; id < has_trampolines.size(); ++id) {
    const std::optional<ProcessId> parent = processes[id].forked_from;
    has_trampolines[id] =
        (parent && has_trampolines[*parent]) || jit::may_have_trampolines(processes, id);
  }
  for (const auto& [id, tally] : tallies) {
    const bool by_chains = has_trampolines[id] && tally.chains_with_jit > 0;
    report.judged += by_chains ? tally.chains_with_jit : tally.jit_samples();
    report.judged_named +=
        by_chains ? tally.chains_with_jit - tally.chains_with_unnamed : tally.named_samples();
  }
}

}  // namespace

double Report::named_percent() const {
  if (judged == 0) return 100;
  return 100.0 * static_cast<double>(judged_named) / static_cast<double>(judged);
}

std::vector<const Finding*> Report::all_findings() const {
  std::vector<const Finding*> all;
  all.reserve(findings.size());
  for (const Finding& finding : findings) all.push_back(&finding);
  for (const ProcessReport& process : processes) {
    for (const Finding& finding : process.findings) all.push_back(&finding);
  }
  return all;
}

Report make_report(const session::Session& session, const session::Coverage& coverage,
                   const NameGaps* gaps) {
  const recording::Recording& recording = session.recording();
  const model::Tallies& tallies = coverage.tallies;
  const model::Processes& processes = recording.processes();
  Report report;
  report.input = recording.input().name;
  report.walks = coverage.unwinding;
  for (const auto& [id, tally] : tallies) report.total += tally;
  count_judged(processes, tallies, report);
  const Evidence evidence{recording,
                          session.code(),
                          coverage,
                          report.total,
                          recording.header().command_line(),
                          perfdata::event_names(recording.header()),
                          recording::is_made_by_record(recording.header())};

  const std::vector<ProcessId> providers = providers_of(processes, session.code());
  const std::map<ProcessId, JitProcess> jit_processes =
      jit_processes_of(processes, session.code(), tallies, providers);
  report.findings = general_findings(evidence, jit_processes, providers, gaps);
  std::ranges::move(source_map_findings(session.debug_info().problems()),
                    std::back_inserter(report.findings));
  std::ranges::move(wasm_findings(session.debug_info().guests().problems()),
                    std::back_inserter(report.findings));
  for (const auto& [id, jit_process] : jit_processes) {
    const model::Process& process = processes[id];
    const auto own = tallies.find(id);
    const model::Tally tally = own == tallies.end() ? model::Tally{} : own->second;
    ProcessReport& entry = report.processes.emplace_back();
    entry.pid = process.pid;
    entry.name = process.name;
    entry.runtime = jit_process.runtime ? jit_process.runtime->name : "";
    entry.tally = tally;
    for (const Source* source : jit_process.sources) entry.sources.push_back(describe(*source));
    if (tally.repaired_chains) {
      entry.mended.push_back(counted(tally.repaired_chains, "call chain") +
                             " had junk that perf would drop them for");
    }
    if (providers[id] == id) {
      entry.findings = process_findings(evidence, jit_process);
    } else {
      entry.inherits_from = processes[providers[id]].pid;
      entry.findings = set_aside_findings(process, jit_process, false);
    }
  }
  for (const Finding* finding : report.all_findings())
    invariant(is_code(finding->code), "a finding's code is listed");
  return report;
}

Report sum_of(std::span<const Report> reports) {
  Report sum{reports.empty() ? "" : reports.front().input};
  for (const Report& report : reports) {
    sum.total += report.total;
    sum.judged += report.judged;
    sum.judged_named += report.judged_named;
    std::ranges::copy(report.findings, std::back_inserter(sum.findings));
    std::ranges::copy(report.processes, std::back_inserter(sum.processes));
    if (!report.walks) continue;
    auto& stops = (sum.walks ? *sum.walks : sum.walks.emplace()).stops;
    std::ranges::transform(stops, report.walks->stops, stops.begin(), std::plus{});
  }
  return sum;
}

std::string name_and_pid(const model::Process& process) {
  return process.name.empty() ? fmt::format("process {}", process.pid)
                              : fmt::format("{} (pid {})", process.name, process.pid);
}

std::string worst_of(const unwind::Statistics::CountsByFile& counts) {
  constexpr size_t kMostShown = 3;
  std::vector<std::pair<std::string, u64>> sorted(counts.begin(), counts.end());
  std::ranges::stable_sort(sorted, std::greater{}, &std::pair<std::string, u64>::second);
  std::vector<std::string> names;
  for (const auto& [path, count] : std::span(sorted).first(std::min(sorted.size(), kMostShown)))
    names.push_back(path.empty() ? "JIT code" : path);
  if (sorted.size() > kMostShown) names.push_back(grouped(sorted.size() - kMostShown) + " more");
  return fmt::format("{}", fmt::join(names, ", "));
}

std::string percent(u64 part, u64 whole) {
  const u64 tenths = whole ? 1000 * part / whole : 1000;
  return tenths % 10 ? fmt::format("{}.{}%", tenths / 10, tenths % 10)
                     : fmt::format("{}%", tenths / 10);
}

}  // namespace jitinject::advice
