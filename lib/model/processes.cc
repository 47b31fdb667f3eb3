#include "model/processes.h"

#include <algorithm>
#include <numeric>

#include "base/parallel.h"
#include "base/parallel_sort.h"

namespace jitinject::model {
namespace {

SpanIndex index_mappings(std::span<const MappingId> ids, std::span<const Mapping> mappings,
                         bool anonymous) {
  return SpanIndex(parallel_select(
      ids.size(),
      [&](size_t index) {
        const Mapping& mapping = mappings[ids[index]];
        return !mapping.range.empty() && (mapping.kind == Mapping::Kind::kAnonymous) == anonymous;
      },
      [&](size_t index) {
        return Span{mappings[ids[index]].range, mappings[ids[index]].time, ids[index]};
      }));
}

}  // namespace

Processes::Processes(std::vector<Mapping> mappings, size_t births)
    : mappings_(std::move(mappings)) {
  // With room for processes that began before the recording, so that the vector need not grow.
  processes_.reserve(births + (births / 4));
}

ProcessId Processes::begin_life(u32 pid, u64 time) {
  const auto id = static_cast<ProcessId>(processes_.size());
  if (const auto [life, is_first] = current_lives_.try_emplace(pid, id); !is_first)
    processes_[std::exchange(life->second, id)].lifetime.end = time;
  processes_.push_back({.pid = pid, .lifetime = {time, UINT64_MAX}});
  return id;
}

ProcessId Processes::current(u32 pid) {
  const auto life = current_lives_.find(pid);
  return life == current_lives_.end() ? begin_life(pid, 0) : life->second;
}

void Processes::fork(u32 pid, u32 parent_pid, u64 time, InsertionPoint anchor) {
  const ProcessId parent = current(parent_pid);
  processes_[parent].has_children = true;
  const ProcessId id = begin_life(pid, time);
  processes_[id].forked_from = parent;
  processes_[id].name = processes_[parent].name;
  processes_[id].birth = anchor;
}

void Processes::exec(u32 pid, u64 time, InsertionPoint anchor) {
  const ProcessId before = current(pid);
  const ProcessId id = begin_life(pid, time);
  processes_[id].before_exec = before;
  processes_[id].birth = anchor;
}

void Processes::note_existing(u32 pid, InsertionPoint anchor) {
  notes_of_existing_.emplace(current(pid), anchor);
}

void Processes::rename(u32 pid, std::string_view name) {
  const ProcessId id = current(pid);
  processes_[id].name = name;
}

void Processes::map(u32 pid, MappingId mapping) {
  const ProcessId id = current(pid);
  if (id >= memories_.size()) memories_.resize(id + 1);
  if (!memories_[id]) memories_[id] = std::make_unique<Memory>();
  memories_[id]->mappings.push_back(mapping);
  Mapping& mapped = mappings_[mapping];
  if (processes_[id].before_exec && mapped.kind == Mapping::Kind::kFile && mapped.executable)
    mapped.is_program = !std::exchange(memories_[id]->has_program, true);
}

void Processes::exit(u32 pid) {
  if (const auto life = current_lives_.find(pid); life != current_lives_.end())
    processes_[life->second].has_exited = true;
}

void Processes::note_samples(const std::map<u32, Range>& sample_times) {
  for (const auto& [pid, times] : sample_times) current(pid);
  const size_t count = processes_.size();
  for (ProcessId id = 0; id < count; ++id) {
    const u32 pid = processes_[id].pid;
    const u64 birth = processes_[id].lifetime.begin;
    const bool is_first = current_lives_.erase(pid) > 0;
    const auto sampled = sample_times.find(pid);
    if (sampled == sample_times.end()) continue;
    processes_[id].sampled = processes_[id].lifetime.overlaps(sampled->second);
    // Samples of an earlier life, which left no other trace.
    if (is_first && sampled->second.begin < birth)
      processes_.push_back({.pid = pid, .sampled = true, .lifetime = {0, birth}});
  }
  current_lives_ = decltype(current_lives_)();
}

void Processes::freeze(const std::map<u32, Range>& sample_times) {
  note_samples(sample_times);
  by_pid_.resize(processes_.size());
  std::iota(by_pid_.begin(), by_pid_.end(), 0);
  parallel_sort(std::span(by_pid_), [&](ProcessId a, ProcessId b) {
    return std::pair(processes_[a].pid, processes_[a].lifetime.begin) <
           std::pair(processes_[b].pid, processes_[b].lifetime.begin);
  });

  memories_.resize(processes_.size());
  std::vector<Memory*> in_use;
  for (const std::unique_ptr<Memory>& memory : memories_) {
    if (memory) in_use.push_back(memory.get());
  }
  parallel_for(in_use.size(), [&](size_t index) {
    Memory& memory = *in_use[index];
    memory.files = index_mappings(memory.mappings, mappings_, false);
    memory.anonymous = index_mappings(memory.mappings, mappings_, true);
  });

  forks_ = ForkTree(processes_);
  const auto holdings = [&](SpanIndex Memory::* kind, ForkTree::When when) {
    return forks_.index(when, [&](ProcessId id, std::vector<Span>& spans) {
      std::ranges::copy((memory_of(id).*kind).spans(), std::back_inserter(spans));
    });
  };
  files_at_forks_ = holdings(&Memory::files, ForkTree::When::kAtFork);
  anonymous_at_forks_ = holdings(&Memory::anonymous, ForkTree::When::kAtFork);
  anonymous_ever_ = holdings(&Memory::anonymous, ForkTree::When::kEver);
}

std::span<const ProcessId> Processes::lives_of(u32 pid) const {
  return std::ranges::equal_range(by_pid_, pid, {},
                                  [&](ProcessId id) { return processes_[id].pid; });
}

std::optional<ProcessId> Processes::find(u32 pid, u64 time) const {
  const auto later = std::ranges::upper_bound(by_pid_, std::pair(pid, time), {}, [&](ProcessId id) {
    return std::pair(processes_[id].pid, processes_[id].lifetime.begin);
  });
  if (later == by_pid_.begin() || processes_[later[-1]].pid != pid) return std::nullopt;
  return later[-1];
}

std::vector<InsertionPoint> Processes::births_of(ProcessId id) const {
  std::vector<InsertionPoint> births;
  if (const Process& process = processes_[id]; process.forked_from || process.before_exec)
    births.push_back(process.birth);
  for (auto [note, end] = notes_of_existing_.equal_range(id); note != end; ++note)
    births.push_back(note->second);
  return births;
}

// Narrows the addresses and times of `result`.
Processes::Held Processes::newest(SpanIndex Memory::* kind, const ForkTree::Holdings& holdings,
                                  ProcessId id, u64 address, u64 time, MappingCover& result) const {
  for (std::optional at = ForkTree::Ancestor{id, time}; at;
       at = forks_.next_holder(at->id, holdings, address, result.addresses)) {
    const Cover cover = (memory_of(at->id).*kind).find(address, at->fork_time);
    result.addresses.intersect(cover.addresses);
    if (at->id == id) result.times.intersect(cover.times);
    if (cover.current) return {cover.current, at->id};
  }
  return {};
}

// In `id`, or in its ancestors up to `highest`.
bool Processes::was_ever_anonymous(ProcessId id, ProcessId highest, u64 address,
                                   Range& addresses) const {
  for (std::optional at = ForkTree::Ancestor{id}; at && at->id >= highest;
       at = forks_.next_holder(at->id, anonymous_ever_, address, addresses)) {
    const Cover cover = memory_of(at->id).anonymous.find(address, 0);
    addresses.intersect(cover.addresses);
    if (cover.current || cover.next) return true;
  }
  return false;
}

MappingCover Processes::mapping_at(ProcessId id, u64 address, u64 time) const {
  MappingCover result;
  const Held file = newest(&Memory::files, files_at_forks_, id, address, time, result);
  const Held anonymous = newest(&Memory::anonymous, anonymous_at_forks_, id, address, time, result);
  if (anonymous.span) result.mapping = &mappings_[anonymous.span->item];
  if (!file.span) return result;

  result.newest_file = &mappings_[file.span->item];
  result.ever_anonymous = was_ever_anonymous(id, file.by, address, result.addresses);
  if (!anonymous.span || anonymous.by < file.by ||
      (anonymous.by == file.by && anonymous.span->is_older_than(*file.span))) {
    result.mapping = result.newest_file;
  }
  return result;
}

}  // namespace jitinject::model
