#include "recorder/perf_command.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <fstream>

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

bool sets_rate(const std::string& word) {
  return word.starts_with("-c") || word.starts_with("-F") || word.starts_with("--count") ||
         word.starts_with("--freq");
}

}  // namespace

Words perf_command(const PerfOptions& options, const std::string& output) {
  Words words{"perf", "record", "-k", "mono", "--call-graph", options.call_graph};
  if (options.has_build_ids_in_mappings) words.emplace_back("--buildid-mmap");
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
  if (has(said, "perf_event_mlock_kb"))
    return "perf may not lock enough memory. Run `sudo sysctl kernel.perf_event_mlock_kb=8192`";
  if (has(said, "No permissions to read") || has(said, "can't access trace events"))
    return "perf may not read the kernel's tracepoints. Run this as root";
  if (!has(said, "perf_event_paranoid") && !has(said, "No permission") &&
      !has(said, "Operation not permitted"))
    return std::nullopt;

  int level = 0;
  std::ifstream("/proc/sys/kernel/perf_event_paranoid") >> level;
  const auto is_of_kernel = [](const std::string& event) { return !event.ends_with(":u"); };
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

bool refused_build_ids(std::string_view said) {
  return has(said, "build id in mmap events") || has(said, "unknown option `buildid-mmap'");
}

}  // namespace jitinject::recorder
