#include "diagnose/account.h"

#include <fmt/core.h>

#include "base/text.h"
#include "diagnose/findings.h"

namespace jitinject::diagnose {
namespace {

using model::ProcessId;
using recording::Clock;
using recording::Source;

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

SourceAccount describe(const Source& source) {
  SourceAccount account;
  account.kind = source.kind == recording::SourceKind::kDump ? "dump" : "map";
  if (source.file) {
    account.status = "used";
    account.path = source.file->path();
    account.functions = source.file->function_count();
  } else {
    account.status = source.problem ? "unusable" : "missing";
    account.path = source.problem ? source.problem->file() : source.recorded_path;
  }
  account.searched = source.searched;
  account.mended = mended_in(source);
  return account;
}

}  // namespace

double Account::named_percent() const {
  if (total.jit_samples() == 0) return 100;
  return 100.0 * static_cast<double>(total.named_samples()) /
         static_cast<double>(total.jit_samples());
}

std::vector<const Finding*> Account::warnings() const {
  std::vector<const Finding*> all;
  const auto add = [&](const std::vector<Finding>& list) {
    for (const Finding& finding : list) {
      if (finding.is_warning) all.push_back(&finding);
    }
  };
  add(findings);
  for (const ProcessAccount& process : processes) add(process.findings);
  return all;
}

Account make_account(const recording::Recording& recording, const recording::Code& code,
                     std::span<const model::Tally> tallies,
                     const std::optional<unwind::Walks>& walks) {
  const model::Processes& processes = recording.processes();
  Account account;
  account.input = recording.input().name;
  for (const model::Tally& tally : tallies) account.total += tally;
  account.findings = recording_findings(recording, code, account.total);
  account.walks = walks;
  if (walks) std::ranges::move(unwind_findings(*walks), std::back_inserter(account.findings));

  // A child that runs its parent's code loses names by its parent's faults, so it counts there.
  std::vector<Suspect> suspects(tallies.size());
  std::vector<ProcessId> provider(tallies.size());
  for (const Source& source : code.sources()) suspects[source.process].sources.push_back(&source);
  for (ProcessId id = 0; id < tallies.size(); ++id) {
    const std::optional<ProcessId> parent = processes[id].forked_from;
    const bool inherits =
        parent && suspects[id].sources.empty() && !suspects[provider[*parent]].sources.empty();
    provider[id] = inherits ? provider[*parent] : id;
    suspects[provider[id]].tally += tallies[id];
    suspects[id].process = id;
    suspects[id].was_unwound = walks.has_value();
    suspects[id].runtime = recognise_runtime(processes, id);
    if (!suspects[id].runtime && parent) suspects[id].runtime = suspects[*parent].runtime;
  }

  for (const Suspect& suspect : suspects) {
    const model::Process& process = processes[suspect.process];
    const model::Tally& tally = tallies[suspect.process];
    const bool ran_jit_code = tally.jit_samples() + tally.named_frames + tally.unnamed_frames > 0;
    const bool could_have = suspect.runtime && tally.samples > 0;
    if (suspect.sources.empty() && !ran_jit_code && !could_have) continue;

    ProcessAccount& entry = account.processes.emplace_back();
    entry.pid = process.pid;
    entry.name = process.name;
    entry.runtime = suspect.runtime ? suspect.runtime->name : "";
    entry.tally = tally;
    for (const Source* source : suspect.sources) entry.sources.push_back(describe(*source));
    if (tally.repaired_chains) {
      entry.mended.push_back(counted(tally.repaired_chains, "call chain") +
                             " had junk that perf would drop them for");
    }
    if (provider[suspect.process] == suspect.process) {
      entry.findings = process_findings(recording, code, suspect, account.total);
    } else {
      entry.inherits_from = processes[provider[suspect.process]].pid;
    }
  }
  return account;
}

std::string percent(u64 part, u64 whole) {
  const u64 tenths = whole ? 1000 * part / whole : 1000;
  return tenths % 10 ? fmt::format("{}.{}%", tenths / 10, tenths % 10)
                     : fmt::format("{}%", tenths / 10);
}

}  // namespace jitinject::diagnose
