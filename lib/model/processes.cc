#include "model/processes.h"

#include <algorithm>
#include <array>

#include "base/parallel.h"

namespace jitinject::model {
namespace {

// The kernel's names for memory that no file on disk backs.
constexpr std::array<std::string_view, 9> kAnonymousPrefixes{
    "//anon", "[anon",  "/memfd:", "/dev/zero",  "/anon_hugepage",
    "/SYSV",  "[heap]", "[stack",  "/dev/ashmem"};

SpanIndex index_mappings(const Process& process, std::span<const Mapping> mappings,
                         bool anonymous) {
  return SpanIndex(parallel_select(
      process.mappings.size(),
      [&](size_t index) {
        const Mapping& mapping = mappings[process.mappings[index]];
        return !mapping.range.empty() && (mapping.kind == Mapping::Kind::kAnonymous) == anonymous;
      },
      [&](size_t index) {
        const MappingId id = process.mappings[index];
        return Span{mappings[id].range, mappings[id].time, id};
      }));
}

}  // namespace

Mapping::Kind Mapping::kind_of(std::string_view path, Bytes build_id) {
  const std::string_view file_name = path.substr(path.rfind('/') + 1);
  if (as_text(build_id).ends_with(kBuildIdSignature) ||
      (file_name.starts_with("jitted-") && file_name.ends_with(".so"))) {
    return Kind::kJitImage;
  }
  const auto starts_path = [&](std::string_view prefix) { return path.starts_with(prefix); };
  return path.empty() || std::ranges::any_of(kAnonymousPrefixes, starts_path) ? Kind::kAnonymous
                                                                              : Kind::kFile;
}

bool Mapping::repeats(const Mapping& earlier) const {
  return path == earlier.path &&
         range.begin - file_offset == earlier.range.begin - earlier.file_offset;
}

ProcessId Processes::begin_life(u32 pid, u64 time) {
  std::vector<ProcessId>& lives = lives_[pid];
  if (!lives.empty()) processes_[lives.back()].lifetime.end = time;
  lives.push_back(processes_.size());
  Process& process = processes_.emplace_back();
  process.pid = pid;
  process.lifetime.begin = time;
  return lives.back();
}

ProcessId Processes::current(u32 pid) {
  const std::span<const ProcessId> lives = lives_of(pid);
  return lives.empty() ? begin_life(pid, 0) : lives.back();
}

void Processes::fork(u32 pid, u32 parent_pid, u64 time, Anchor anchor) {
  const ProcessId parent = current(parent_pid);
  processes_[parent].has_children = true;
  Process& child = processes_[begin_life(pid, time)];
  child.forked_from = parent;
  child.name = processes_[parent].name;
  child.births.push_back(anchor);
}

void Processes::exec(u32 pid, u64 time, Anchor anchor) {
  const ProcessId before = current(pid);
  Process& process = processes_[begin_life(pid, time)];
  process.before_exec = before;
  process.births.push_back(anchor);
}

void Processes::note_existing(u32 pid, Anchor anchor) {
  const ProcessId id = current(pid);
  processes_[id].births.push_back(anchor);
}

void Processes::rename(u32 pid, std::string name) {
  const ProcessId id = current(pid);
  processes_[id].name = std::move(name);
}

void Processes::map(u32 pid, Mapping mapping) {
  const ProcessId id = current(pid);
  processes_[id].mappings.push_back(mappings_.size());
  mappings_.push_back(std::move(mapping));
}

void Processes::note_samples(u32 pid, Range times) {
  current(pid);
  std::vector<ProcessId>& lives = lives_[pid];
  if (const u64 first_birth = processes_[lives.front()].lifetime.begin; times.begin < first_birth) {
    // Samples of an earlier life, which left no other trace.
    lives.insert(lives.begin(), processes_.size());
    Process& earlier = processes_.emplace_back();
    earlier.pid = pid;
    earlier.lifetime.end = first_birth;
  }
  for (const ProcessId id : lives) processes_[id].sampled = processes_[id].lifetime.overlaps(times);
}

void Processes::freeze() {
  parallel_for(processes_.size(), [&](size_t id) {
    processes_[id].files = index_mappings(processes_[id], mappings_, false);
    processes_[id].anonymous = index_mappings(processes_[id], mappings_, true);
  });
}

std::span<const ProcessId> Processes::lives_of(u32 pid) const {
  const auto found = lives_.find(pid);
  return found == lives_.end() ? std::span<const ProcessId>{} : found->second;
}

std::optional<ProcessId> Processes::find(u32 pid, u64 time) const {
  const std::span<const ProcessId> lives = lives_of(pid);
  const auto later = std::ranges::upper_bound(
      lives, time, {}, [&](ProcessId id) { return processes_[id].lifetime.begin; });
  return later == lives.begin() ? std::nullopt : std::optional(later[-1]);
}

MappingCover Processes::mapping_at(ProcessId id, u64 address, u64 time) const {
  MappingCover result;
  u64 horizon = time;
  for (std::optional<ProcessId> at = id; at; at = processes_[*at].forked_from) {
    const Process& process = processes_[*at];
    const Cover file = process.files.find(address, horizon);
    const Cover anonymous = process.anonymous.find(address, horizon);
    for (const Cover& cover : {file, anonymous}) {
      result.addresses.intersect(cover.addresses);
      if (*at == id) result.times.intersect(cover.times);
    }
    result.ever_anonymous |= anonymous.current || anonymous.next;

    const bool file_wins =
        file.current && (!anonymous.current || anonymous.current->is_older_than(*file.current));
    const Span* newest = file_wins ? file.current : anonymous.current;
    if (newest && !result.mapping) result.mapping = &mappings_[newest->item];
    if (file.current) {
      result.newest_file = &mappings_[file.current->item];
      break;
    }
    horizon = std::min(horizon, process.lifetime.begin);
  }
  return result;
}

}  // namespace jitinject::model
