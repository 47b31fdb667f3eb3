// Which process a file belongs to, where no marker says.
#include <fmt/format.h>

#include <functional>
#include <ranges>
#include <set>

#include "jit/find_sources.h"

namespace jitinject::jit {
namespace {

bool has_jit_memory(const model::Processes& processes, model::ProcessId id) {
  return processes.has_mapping(id, std::mem_fn(&model::Mapping::is_jit_memory));
}

// `starts` is sorted.
bool has_jit_memory_at_any(const model::Processes& processes, model::ProcessId id,
                           std::span<const u64> starts) {
  const auto has_start = [&](const model::Mapping& mapping) {
    const auto first = std::ranges::lower_bound(starts, mapping.range.begin);
    return mapping.is_jit_memory() && first != starts.end() && *first < mapping.range.end;
  };
  if (processes.has_mapping(id, has_start)) return true;
  if (!processes[id].forked_from) return false;

  for (auto start = starts.begin(); start != starts.end();) {
    const model::MappingCover inherited =
        processes.mapping_at(id, *start, processes[id].lifetime.begin);
    if (inherited.mapping && inherited.mapping->is_jit_memory()) return true;
    start = std::lower_bound(start + 1, starts.end(), inherited.addresses.end);
  }
  return false;
}

}  // namespace

void assign_by_addresses(const model::Processes& processes, Source& source) {
  const u32 pid = processes[source.process].pid;
  const std::span<const model::ProcessId> lives = processes.lives_of(pid);
  for (const model::ProcessId id : std::views::reverse(lives)) {
    if (!has_jit_memory_at_any(processes, id, source.file->sorted_starts())) continue;
    source.process = id;
    return;
  }
  source.is_set_aside = true;
  source.problem = Error(
      std::exchange(source.file, nullptr)->path(),
      fmt::format("set aside, because none of its functions is in JIT memory of process {}", pid));
}

model::ProcessId likeliest_jit_life(const model::Processes& processes, u32 pid) {
  const std::span<const model::ProcessId> lives = processes.lives_of(pid);
  for (const model::ProcessId id : std::views::reverse(lives)) {
    if (has_jit_memory(processes, id)) return id;
  }
  return lives.back();
}

bool was_injected(const model::Processes& processes, u32 pid) {
  return std::ranges::any_of(processes.lives_of(pid), [&](model::ProcessId id) {
    return processes.has_mapping(id, [](const model::Mapping& mapping) {
      return mapping.kind == model::Mapping::Kind::kJitImage;
    });
  });
}

model::ProcessId owner_of_named(const Recording& recording, const NamedSource& named,
                                std::optional<u32> pid_in_file,
                                const std::vector<Source>& sources) {
  const model::Processes& processes = recording.processes();
  if (named.pid && processes.lives_of(*named.pid).empty()) {
    throw Error(named.path, fmt::format("the recording has no process {}", *named.pid));
  }
  if (named.pid) return likeliest_jit_life(processes, *named.pid);

  // Five kinds of evidence, strongest first. The first kind that fits any process must fit only
  // one.
  std::array<std::set<u32>, 5> candidates;
  for (const Source& source : sources) {
    const u32 pid = processes[source.process].pid;
    const bool has_pid = source.file && source.file->dump_header().pid == pid_in_file;
    if (has_pid || plain_name(source.recorded_path) == plain_name(named.path))
      candidates[0].insert(pid);
    if (!source.markers.empty()) candidates[2].insert(pid);
  }
  for (model::ProcessId id = 0; id < processes.all().size(); ++id) {
    if (!processes[id].sampled) continue;
    if (processes[id].pid == pid_in_file) candidates[1].insert(processes[id].pid);
    if (has_jit_memory(processes, id)) candidates[3].insert(processes[id].pid);
    candidates[4].insert(processes[id].pid);
  }
  const auto* strongest = std::ranges::find_if_not(candidates, &std::set<u32>::empty);
  if (strongest == candidates.end() || strongest->size() > 1) {
    throw Error(named.path, "cannot tell which process this belongs to; give it as FILE:PID");
  }
  return likeliest_jit_life(processes, *strongest->begin());
}

}  // namespace jitinject::jit
