// What to tell `perf record`, and what its refusals mean.
#pragma once

#include "recorder/child_process.h"

namespace jitinject::recorder {

struct PerfOptions {
  std::string frequency;
  Words events;
  std::string call_graph = "fp";
  bool records_waits = false;
  bool all_cpus = false;
  std::vector<pid_t> pids;
  Words others;
  bool has_build_ids_in_mappings = true;  // Linux and perf before 5.12 cannot.

  bool copies_user_stacks() const { return call_graph.starts_with("dwarf"); }
};

// From `perf` up to the command, which would follow `--`.
Words perf_command(const PerfOptions& options, const std::string& output);

std::string how_to_install_perf();

// One line with the remedy, if we know one for what perf said before it gave up.
std::optional<std::string> explain_refusal(std::string_view said, const PerfOptions& options);
bool refused_build_ids(std::string_view said);

}  // namespace jitinject::recorder
