#include "recording/code.h"

#include <atomic>
#include <set>

#include "base/parallel.h"
#include "jitdump/quirks.h"
#include "recording/clock.h"
#include "recording/find_sources.h"

namespace jitinject::recording {
namespace {

using model::CodeIndex;
using model::FunctionId;
using model::ProcessId;
using model::Span;

// The non-empty ones of span_at(0) to span_at(count - 1).
template <class SpanAt>
BigArray<Span> collect_spans(size_t count, const SpanAt& span_at) {
  BigArray<Span> spans(count);
  std::atomic<bool> any_empty = false;
  parallel_blocks(count, [&](size_t begin, size_t end) {
    for (size_t i = begin; i < end; ++i) {
      spans[i] = span_at(i);
      if (spans[i].range.empty()) any_empty = true;
    }
  });
  if (!any_empty) return spans;
  return parallel_select(
      count, [&](size_t i) { return !spans[i].range.empty(); }, [&](size_t i) { return spans[i]; });
}

BigArray<Span> map_spans(const jitdump::PerfMap& map, FunctionId first) {
  return collect_spans(map.entries.size(), [&](size_t i) {
    return Span{Range::sized(map.entries[i].address, map.entries[i].size), 0,
                static_cast<u32>(first + i)};
  });
}

// The spans that one source gives one process.
struct Share {
  ProcessId process;
  BigArray<Span> spans;
};

// A forked child that goes on writing to its parent's dump describes code of its own, unless the
// two share that memory.
ProcessId writer_of(const model::Processes& processes, ProcessId owner, u32 pid, const Span& load) {
  if (pid == processes[owner].pid) return owner;
  const std::optional<ProcessId> writer =
      processes.find(pid, load.time ? load.time : UINT64_MAX - 1);
  std::optional<ProcessId> ancestor = writer;
  while (ancestor && *ancestor != owner) ancestor = processes[*ancestor].forked_from;
  if (!writer || !ancestor) return owner;
  const model::Mapping* memory =
      processes.mapping_at(*writer, load.range.begin, UINT64_MAX - 1).mapping;
  return memory && memory->shared ? owner : *writer;
}

std::vector<Share> dump_shares(const Recording& recording, const Source& source, FunctionId first) {
  const model::Processes& processes = recording.processes();
  const model::Process& owner = processes[source.process];
  const std::span<const jitdump::CodeLoad> loads = source.file->dump()->loads();
  const auto span_at = [&](size_t i) {
    const u64 time = convert_time(recording, source.clock, loads[i].time);
    // A runtime that appends leaves the loads of an earlier process with the same pid.
    const bool is_stale = times_are_used(source.clock) && time != 0 && time < owner.lifetime.begin;
    return Span{Range::sized(loads[i].address, is_stale ? 0 : loads[i].size), time,
                static_cast<u32>(first + i)};
  };
  const auto writer_at = [&](size_t i) {
    return owner.has_children ? writer_of(processes, source.process, loads[i].pid, span_at(i))
                              : source.process;
  };

  std::vector<Share> shares;
  shares.push_back({source.process, collect_spans(loads.size(), [&](size_t i) {
                      return writer_at(i) == source.process ? span_at(i) : Span{};
                    })});
  std::map<ProcessId, std::vector<size_t>> of_children;
  for (size_t i = 0; owner.has_children && i < loads.size(); ++i) {
    if (const ProcessId writer = writer_at(i); writer != source.process)
      of_children[writer].push_back(i);
  }
  for (const auto& entry : of_children) {
    const std::vector<size_t>& own = entry.second;
    shares.push_back(
        {entry.first, collect_spans(own.size(), [&](size_t i) { return span_at(own[i]); })});
  }
  return shares;
}

BigArray<Span> joined(std::vector<BigArray<Span>>& pieces) {
  if (pieces.size() == 1) return std::move(pieces.front());
  size_t count = 0;
  for (const BigArray<Span>& piece : pieces) count += piece.size();
  BigArray<Span> all(count);
  Span* next = all.begin();
  for (const BigArray<Span>& piece : pieces) next = std::ranges::copy(piece, next).out;
  return all;
}

void parse_all(const std::vector<Source>& sources) {
  std::set<SourceFile*> distinct;
  for (const Source& source : sources) distinct.insert(source.file.get());
  distinct.erase(nullptr);
  const std::vector<SourceFile*> files(distinct.begin(), distinct.end());
  parallel_for(files.size(), [&](size_t index) { files[index]->parse(); });
}

}  // namespace

Code::Code(const Recording& recording, const SourceOptions& options, Library& library,
           Passes& passes)
    : recording_(recording), index_(recording.processes(), options.grace) {
  passes.begin("frame");
  Shelves shelves(options, recording.folder(), recording.input().owner);
  folders_ = shelves.folders();
  find_dumps(recording, options, shelves, sources_);
  find_maps(recording, options, shelves, sources_);
  parse_all(sources_);

  passes.begin("index");
  for (Source& source : sources_) {
    const jitdump::Dump* dump = source.file ? source.file->dump() : nullptr;
    if (!dump) continue;
    source.clock = relate_clock(recording, source);
    source.line_bias = options.line_bias.value_or(dump->detected_line_bias());
    source.was_restarted =
        source.markers.size() > 1 &&
        jitdump::was_restarted(dump->header(),
                               recording.processes().mappings()[source.markers.back()].time);
  }
  index_loads(library);
}

Code::Code(const Recording& recording, const Code& earlier, Library& library, Passes& passes)
    : recording_(recording),
      sources_(earlier.sources_),
      folders_(earlier.folders_),
      index_(recording.processes(), earlier.index_.grace()) {
  passes.begin("index");
  index_loads(library);
}

void Code::index_loads(Library& library) {
  std::vector<FunctionId> firsts;
  firsts.reserve(sources_.size());
  for (const Source& source : sources_) {
    firsts.push_back(source.file ? library.add(source.file, source.line_bias) : 0);
  }
  std::vector<std::vector<Share>> shares(sources_.size());
  parallel_for(sources_.size(), [&](size_t i) {
    const Source& source = sources_[i];
    if (!source.file) return;
    if (const jitdump::PerfMap* map = source.file->map()) {
      shares[i].push_back({source.process, map_spans(*map, firsts[i])});
    } else {
      shares[i] = dump_shares(recording_, source, firsts[i]);
    }
  });

  // Dumps come first, so a map takes its machine from its process's dump.
  std::map<ProcessId, Target> targets;
  std::map<std::pair<ProcessId, SourceKind>, std::vector<BigArray<Span>>> by_owner;
  for (size_t i = 0; i < sources_.size(); ++i) {
    for (Share& share : shares[i]) {
      targets.emplace(share.process, target_of(*sources_[i].file, recording_.header().target()));
      by_owner[{share.process, sources_[i].kind}].push_back(std::move(share.spans));
    }
  }
  std::vector owners(std::make_move_iterator(by_owner.begin()),
                     std::make_move_iterator(by_owner.end()));
  std::vector<model::SpanIndex> indexes(owners.size());
  parallel_for(owners.size(),
               [&](size_t i) { indexes[i] = model::SpanIndex(joined(owners[i].second)); });
  for (size_t i = 0; i < owners.size(); ++i) {
    const auto [process, kind] = owners[i].first;
    index_.add(process,
               kind == SourceKind::kDump ? CodeIndex::Origin::kDump : CodeIndex::Origin::kMap,
               targets[process], std::move(indexes[i]));
  }
  if (targets.size() == 1) sole_jit_process_ = targets.begin()->first;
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
  // The code takes the bits that addresses do not, and the recording shows how many those need.
  u64 highest = u64{1} << 39;
  const auto note = [&](Range range) {
    if (range.end <= u64{1} << 52) highest = std::max(highest, range.end);
  };
  for (const model::Mapping& mapping : recording_.processes().mappings()) note(mapping.range);
  for (const model::CodeSet& set : index_.sets()) note(set.index.extent());
  return std::bit_ceil(highest) - 1;
}

model::SpanIndex index_alone(const SourceFile& file, FunctionId first) {
  if (file.map()) return model::SpanIndex(map_spans(*file.map(), first));
  const std::span<const jitdump::CodeLoad> loads = file.dump()->loads();
  return model::SpanIndex(collect_spans(loads.size(), [&](size_t i) {
    return Span{Range::sized(loads[i].address, loads[i].size), loads[i].time,
                static_cast<u32>(first + i)};
  }));
}

Target target_of(const SourceFile& file, std::optional<Target> recorded) {
  const Target target = jitdump::target_of(file.dump_header(), recorded);
  return target.machine == EM_NONE ? perfdata::host_target() : target;
}

}  // namespace jitinject::recording
