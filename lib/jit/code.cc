#include "jit/code.h"

#include <set>

#include "base/parallel.h"
#include "jit/find_sources.h"
#include "jit/loads.h"
#include "jitdump/quirks.h"

namespace jitinject::jit {
namespace {

using model::ProcessId;

void parse_all(const std::vector<Source>& sources) {
  std::set<JitFile*> distinct;
  for (const Source& source : sources) distinct.insert(source.file.get());
  distinct.erase(nullptr);
  const std::vector<JitFile*> files(distinct.begin(), distinct.end());
  parallel_for(files.size(), [&](size_t index) { files[index]->parse(); });
}

}  // namespace

Code::Code(const Recording& recording, const SourceOptions& options, const dso::SearchPaths& places,
           std::span<const Source> earlier, FunctionStore& functions, Passes& passes)
    : recording_(recording), index_(recording.processes(), options.grace) {
  passes.begin("parse");
  FileLocator locator(recording, options, places.trust);
  locator.reuse(earlier);
  folders_ = locator.folders();
  find_jitdumps(recording, options, locator, sources_);
  find_perf_maps(recording, options, locator, sources_);
  parse_all(sources_);
  cwasms_ = find_cwasms(recording, options, places, locator, sources_);

  passes.begin("index");
  for (Source& source : sources_) {
    const jitdump::Dump* dump = source.file ? source.file->dump() : nullptr;
    if (!dump) continue;
    source.clock = relate_clock(recording, source);
    source.line_bias = options.line_bias.value_or(dump->detected_line_bias());
    source.was_restarted = source.opened_at.size() > 1 &&
                           jitdump::was_restarted(dump->header(), source.opened_at.back());
  }
  index_loads(functions);
}

Code::Code(const Recording& recording, const Code& earlier, FunctionStore& functions,
           Passes& passes)
    : recording_(recording),
      sources_(earlier.sources_),
      folders_(earlier.folders_),
      cwasms_(earlier.cwasms_),
      index_(recording.processes(), earlier.index_.grace()) {
  passes.begin("index");
  index_loads(functions);
}

void Code::index_loads(FunctionStore& functions) {
  add_loads(recording_, sources_, functions, index_);
  index_.freeze();
  size_t owners = 0;
  for (ProcessId id = 0; id < recording_.processes().all().size(); ++id) {
    const std::optional<ProcessId> parent = recording_.processes()[id].forked_from;
    const bool is_owner = !index_.own_sets(id).empty();
    has_code_.push_back(is_owner || (parent && has_code_[*parent]));
    if (is_owner) sole_jit_process_ = ++owners == 1 ? std::optional(id) : std::nullopt;
  }
}

ProcessId Code::process_of(u32 pid, u64 time) const {
  if (pid == perfdata::kNoPid && sole_jit_process_) return *sole_jit_process_;
  const std::optional<ProcessId> process = recording_.processes().find(pid, time);
  if (!process) throw Error(recording_.input().name, "the file changed while being read");
  return *process;
}

Target Code::target() const {
  return recording_.header().target().value_or(
      index_.sets().empty() ? perfdata::host_target() : index_.sets().front().target);
}

u64 Code::pointer_mask() const {
  if (target().machine != EM_AARCH64) return UINT64_MAX;
  // The authentication code is in the bits above the address, and the highest mapping shows where
  // those begin.
  u64 highest = u64{1} << 39;
  const auto note = [&](Range range) {
    if (range.end <= u64{1} << 52) highest = std::max(highest, range.end);
  };
  for (const model::Mapping& mapping : recording_.processes().mappings()) note(mapping.range);
  for (const model::CodeSet& set : index_.sets()) note(set.index.extent());
  return std::bit_ceil(highest) - 1;
}

}  // namespace jitinject::jit
