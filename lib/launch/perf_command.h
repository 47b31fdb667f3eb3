// What to tell `perf record`, and what its refusals mean.
#pragma once

#include <chrono>

#include "launch/child_process.h"

namespace jitinject::launch {

struct PerfOptions {
  std::string frequency;
  Arguments events;
  std::string call_graph = "fp";
  bool records_waits = false;
  bool all_cpus = false;
  std::vector<pid_t> pids;
  std::optional<pid_t> program;  // which waits to exec
  Arguments others;
  u64 buffer_size = 0;  // for each CPU; 0 leaves it to perf
  // What perf is to note of `program` as it is before the exec: its name, but not our mappings.
  std::string synthesize = "task";
  bool has_build_ids_in_mappings = true;  // Linux and perf before 5.12 cannot.
  bool can_skip_bpf = true;  // perf before 5.1 has no such events, and no option for them.
  bool has_kernel_frames = true;

  bool copies_user_stacks() const { return call_graph.starts_with("dwarf"); }
};

// Enough for a burst of samples, but no more than the user may lock. 0 if perf's own is as good.
u64 buffer_size_for(const PerfOptions& options);

// Whether perf would get samples of the kernel, and we their addresses' names.
bool may_sample_kernel();

// From `perf` up to the command, which would follow `--`.
Arguments perf_command(const PerfOptions& options, const std::string& output);

std::string how_to_install_perf();

// One line with the remedy, if we know one for what perf said before it gave up.
std::optional<std::string> explain_refusal(std::string_view said, const PerfOptions& options);
// Gives up something that perf can do without, if that may be what it refused. False if there is
// none.
bool ask_for_less(std::string_view said, PerfOptions& options);

// We record with -k mono, which is this clock.
inline u64 on_perfs_clock(std::chrono::steady_clock::time_point time) {
  return std::chrono::nanoseconds(time.time_since_epoch()).count();
}

}  // namespace jitinject::launch
