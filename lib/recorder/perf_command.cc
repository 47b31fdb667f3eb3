#include "recorder/perf_command.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <fstream>
#include <utility>

namespace jitinject::recorder {
namespace {

bool has(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

// A tracepoint is sampled at each hit, unless perf is given a rate.
bool is_periodic(const std::string& event) {
  return event.starts_with("cpu-clock") || event.starts_with("task-clock") ||
         event.starts_with("cycles");
}

bool lacks_permission(std::string_view said) {
  return has(said, "perf_event_paranoid") || has(said, "No permission") ||
         has(said, "Operation not permitted");
}

bool sets_rate(const std::string& word) {
  return word.starts_with("-c") || word.starts_with("-F") || word.starts_with("--count") ||
         word.starts_with("--freq");
}

}  // namespace

Words perf_command(const PerfOptions& options, const std::string& output) {
  Words words{"perf", "record", "-k", "mono", "--call-graph", options.call_graph};
  if (options.has_build_ids_in_mappings) words.emplace_back("--buildid-mmap");
  if (!options.has_kernel_frames) words.emplace_back("--user-callchains");
  std::string frequency = options.frequency;
  // At perf's 4,000 Hz each thread's stack copies would fill its buffer in a few milliseconds.
  if (frequency.empty() && options.copies_user_stacks() &&
      std::ranges::all_of(options.events, is_periodic) &&
      std::ranges::none_of(options.others, sets_rate)) {
    frequency = "999";
  }
  if (!frequency.empty()) words.insert(words.end(), {"-F", frequency});
  for (const std::string& event : options.events) words.insert(words.end(), {"-e", event});
  // This event needs no tracefs. Without the `k`, a perf that may not see the kernel would quietly
  // sample nothing. The CPU tells which waits a loss of records may have touched.
  if (options.records_waits)
    words.insert(words.end(),
                 {"-e", "context-switches/period=1/k", "--switch-events", "--sample-cpu"});
  if (options.all_cpus) words.emplace_back("-a");
  if (!options.pids.empty())
    words.insert(words.end(), {"-p", fmt::format("{}", fmt::join(options.pids, ","))});
  words.insert(words.end(), options.others.begin(), options.others.end());
  words.insert(words.end(), {"-o", output});
  return words;
}

std::string how_to_install_perf() {
  return "perf is not installed. Its package is linux-perf on Debian, linux-tools-$(uname -r) on "
         "Ubuntu, and perf on most others";
}

std::optional<std::string> explain_refusal(std::string_view said, const PerfOptions& options) {
  // Ubuntu's perf is a script that looks for that of the running kernel.
  if (has(said, "perf not found for kernel")) return how_to_install_perf();
  if (has(said, "Permission error mapping pages"))
    return "perf may not lock enough memory. Run `sudo sysctl kernel.perf_event_mlock_kb=8192`";
  if (has(said, "No permissions to read") || has(said, "can't access trace events"))
    return "perf may not read the kernel's tracepoints. Run this as root";
  if (!lacks_permission(said)) return std::nullopt;

  int level = 0;
  std::ifstream("/proc/sys/kernel/perf_event_paranoid") >> level;
  const auto is_of_kernel = [](const std::string& event) {
    return !is_periodic(event) || event.ends_with('k');
  };
  int needed = options.records_waits || std::ranges::any_of(options.events, is_of_kernel) ? 1 : 2;
  if (options.all_cpus) needed = 0;
  if (level > needed) {
    return fmt::format(
        "perf may not record this, because kernel.perf_event_paranoid is {}. Run `sudo sysctl "
        "kernel.perf_event_paranoid={}`",
        level, needed);
  }
  return fmt::format(
      "perf may not record this, though the sysctl kernel.perf_event_paranoid is {}. {}", level,
      options.pids.empty() ? "In a container, add the capability PERFMON"
                           : "Run this as the process's user, or as root");
}

bool ask_for_less(std::string_view said, PerfOptions& options) {
  if (has(said, "build id in mmap events") || has(said, "unknown option `buildid-mmap'"))
    return std::exchange(options.has_build_ids_in_mappings, false);
  // perf leaves out the kernel's samples by itself, but some kernels also refuse its frames.
  return lacks_permission(said) && std::exchange(options.has_kernel_frames, false);
}

}  // namespace jitinject::recorder
