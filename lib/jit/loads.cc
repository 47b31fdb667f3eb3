#include "jit/loads.h"

#include <atomic>

#include "base/parallel.h"
#include "jitdump/quirks.h"

namespace jitinject::jit {
namespace {

using model::FunctionId;
using model::ProcessId;
using model::Span;
using Owners = std::vector<ProcessId>;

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

BigArray<Span> map_spans(const JitFile& file, FunctionId first) {
  const u64 time = file.loaded_cwasm() ? file.loaded_cwasm()->time : 0;
  return collect_spans(file.function_count(), [&](size_t i) {
    return Span{file.extent_of(i), time, static_cast<u32>(first + i)};
  });
}

model::CodeIndex::Origin origin_of(const JitFile& file) {
  using enum model::CodeIndex::Origin;
  if (file.loaded_cwasm()) return kCwasm;
  return file.dump() ? kJitdump : kPerfMap;
}

// A file, and the processes that it was found for.
struct FileInUse {
  const JitFile* file = nullptr;
  Clock clock = Clock::kSame;
  FunctionId first = 0;
  Owners owners;  // by birth
};

// The spans that one file gives some processes.
struct Share {
  Owners owners;
  BigArray<Span> spans;
};

std::vector<FileInUse> files_in_use(const model::Processes& processes,
                                    const std::vector<Source>& sources, FunctionStore& functions) {
  std::vector<FileInUse> files;
  std::map<std::pair<const JitFile*, Clock>, size_t> numbers;
  for (const Source& source : sources) {
    if (!source.file) continue;
    const auto [entry, is_new] =
        numbers.try_emplace({source.file.get(), source.clock}, files.size());
    if (is_new)
      files.push_back({source.file.get(), source.clock,
                       functions.add(source.file, source.line_bias, source.process)});
    files[entry->second].owners.push_back(source.process);
  }
  for (FileInUse& file : files) {
    std::ranges::sort(file.owners, {},
                      [&](ProcessId id) { return std::pair(processes[id].lifetime.begin, id); });
    file.owners.erase(std::ranges::unique(file.owners).begin(), file.owners.end());
  }
  return files;
}

// A forked child that goes on writing to its parent's dump describes code of its own, unless the
// two share that memory.
class ChildWriters {
 public:
  ChildWriters(const model::Processes& processes, const FileInUse& dump)
      : processes_(processes), opener_pid_(dump.file->dump_header().pid) {
    if (dump.owners.size() == 1) opener_pid_ = processes[dump.owners.front()].pid;
    for (const ProcessId owner : dump.owners)
      families_.push_back(processes.forks().ranks_under(owner));
    std::ranges::sort(families_, {}, &Range::begin);
    families_.erase(std::ranges::unique(families_, &Range::overlaps).begin(), families_.end());
  }

  bool are_possible() const { return families_.size() > 1 || families_.front().size() > 1; }

  // Nothing if the load is for all the dump's owners.
  std::optional<ProcessId> writer_of(u32 pid, const Span& load) const {
    if (pid == opener_pid_) return std::nullopt;
    const std::optional<ProcessId> writer =
        processes_.find(pid, load.time ? load.time : UINT64_MAX - 1);
    if (!writer || !is_in_family(*writer)) return std::nullopt;
    const model::Mapping* memory =
        processes_.mapping_at(*writer, load.range.begin, UINT64_MAX - 1).mapping;
    return memory && memory->shared ? std::nullopt : writer;
  }

 private:
  bool is_in_family(ProcessId id) const {
    const u64 rank = processes_.forks().ranks_under(id).begin;
    const auto later = std::ranges::upper_bound(families_, rank, {}, &Range::begin);
    return later != families_.begin() && later[-1].contains(rank);
  }

  const model::Processes& processes_;
  u32 opener_pid_;
  std::vector<Range> families_;  // the ranks of the owners and their descendants
};

std::vector<Share> dump_shares(const Recording& recording, const FileInUse& dump) {
  const model::Process& eldest = recording.processes()[dump.owners.front()];
  const std::span<const jitdump::CodeLoad> loads = dump.file->dump()->loads();
  const auto span_at = [&](size_t i) {
    const u64 time = convert_time(recording, dump.clock, loads[i].time);
    // A runtime that appends leaves the loads of an earlier process with the same pid.
    return Span{Range::sized(loads[i].address, eldest.can_have_loaded_at(time) ? loads[i].size : 0),
                time, static_cast<u32>(dump.first + i)};
  };

  const ChildWriters children(recording.processes(), dump);
  std::map<ProcessId, std::vector<size_t>> of_children;
  std::vector<bool> is_of_child(loads.size());
  for (size_t i = 0; children.are_possible() && i < loads.size(); ++i) {
    if (const std::optional<ProcessId> writer = children.writer_of(loads[i].pid, span_at(i))) {
      of_children[*writer].push_back(i);
      is_of_child[i] = true;
    }
  }

  std::vector<Share> shares;
  shares.push_back({dump.owners, collect_spans(loads.size(), [&](size_t i) {
                      return is_of_child[i] ? Span{} : span_at(i);
                    })});
  for (const auto& entry : of_children) {
    const std::vector<size_t>& own = entry.second;
    shares.push_back(
        {{entry.first}, collect_spans(own.size(), [&](size_t i) { return span_at(own[i]); })});
  }
  return shares;
}

// Whose pid the address table gives a load: the opener's, or where that is a container's pid, the
// newest owner's.
std::vector<model::CodeSet::Writer> writers_of(const model::Processes& processes,
                                               const Owners& owners, const JitFile& file) {
  std::vector<model::CodeSet::Writer> writers;
  for (const ProcessId owner : owners) {
    const model::Process& process = processes[owner];
    if (process.pid == file.dump_header().pid) return {{0, process.pid}};
    writers.push_back({process.lifetime.begin, process.pid});
  }
  return writers;
}

BigArray<Span> joined(std::vector<BigArray<Span>>& parts) {
  if (parts.size() == 1) return std::move(parts.front());
  size_t count = 0;
  for (const BigArray<Span>& part : parts) count += part.size();
  BigArray<Span> all(count);
  Span* next = all.begin();
  for (const BigArray<Span>& part : parts) next = std::ranges::copy(part, next).out;
  return all;
}

}  // namespace

void add_loads(const Recording& recording, const std::vector<Source>& sources,
               FunctionStore& functions, model::CodeIndex& index) {
  using Origin = model::CodeIndex::Origin;
  const std::vector<FileInUse> files = files_in_use(recording.processes(), sources, functions);
  std::vector<std::vector<Share>> shares(files.size());
  parallel_for(files.size(), [&](size_t i) {
    if (files[i].file->map()) {
      shares[i].push_back({files[i].owners, map_spans(*files[i].file, files[i].first)});
    } else {
      shares[i] = dump_shares(recording, files[i]);
    }
  });

  struct Parts {
    const JitFile* first_file = nullptr;
    std::vector<BigArray<Span>> spans;
    model::SpanIndex index;
  };
  std::map<std::pair<Owners, Origin>, Parts> by_owners;
  // Dumps come first, so a map takes its machine from its process's dump.
  std::map<ProcessId, Target> targets;
  for (size_t i = 0; i < files.size(); ++i) {
    const JitFile& file = *files[i].file;
    const Target target = target_of(file, recording.header().target());
    for (auto& [owners, spans] : shares[i]) {
      for (const ProcessId owner : owners) targets.emplace(owner, target);
      const std::pair key(std::move(owners), origin_of(file));
      by_owners.try_emplace(key, Parts{&file}).first->second.spans.push_back(std::move(spans));
    }
  }

  std::vector<Parts*> all;
  all.reserve(by_owners.size());
  for (auto& [key, parts] : by_owners) all.push_back(&parts);
  parallel_for(all.size(),
               [&](size_t i) { all[i]->index = model::SpanIndex(joined(all[i]->spans)); });
  for (auto& [key, parts] : by_owners) {
    const auto& [owners, origin] = key;
    index.add(owners, origin,
              {writers_of(recording.processes(), owners, *parts.first_file),
               targets[owners.front()], std::move(parts.index)});
  }
}

model::SpanIndex index_alone(const JitFile& file, FunctionId first) {
  if (file.map()) return model::SpanIndex(map_spans(file, first));
  const std::span<const jitdump::CodeLoad> loads = file.dump()->loads();
  return model::SpanIndex(collect_spans(loads.size(), [&](size_t i) {
    return Span{Range::sized(loads[i].address, loads[i].size), loads[i].time,
                static_cast<u32>(first + i)};
  }));
}

Target target_of(const JitFile& file, std::optional<Target> recorded) {
  const Target target = jitdump::target_of(file.dump_header(), recorded);
  return target.machine == EM_NONE ? perfdata::host_target() : target;
}

}  // namespace jitinject::jit
