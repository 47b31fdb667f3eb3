#include "launch/perf_command.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <linux/capability.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <bit>
#include <fstream>
#include <utility>

#include "recording/recorded_command.h"

namespace jitinject::launch {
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

// A thread given with -t would override it.
bool chooses_what_to_record(const std::string& word) {
  return std::ranges::any_of(
      std::array{"-a", "-C", "-u", "-p", "-t", "--all-cpus", "--cpu", "--uid", "--pid", "--tid"},
      [&](const char* option) { return word.starts_with(option); });
}

constexpr u64 kPerfsBufferSize = 512 * kKiB;

i64 perf_sysctl(const std::string& name) {
  i64 value = 0;
  std::ifstream("/proc/sys/kernel/perf_event_" + name) >> value;
  return value;
}

bool may_lock_any_amount() {
  __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
  std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3> sets{};
  syscall(SYS_capget, &header, sets.data());
  return (sets[0].effective & (1U << CAP_IPC_LOCK)) || perf_sysctl("paranoid") < 0;
}

}  // namespace

u64 buffer_size_for(const PerfOptions& options) {
  if (std::ranges::any_of(options.others, recording::sets_buffer_size)) return 0;
  const u64 cpus = std::max(sysconf(_SC_NPROCESSORS_ONLN), 1L);
  // A burst of switches can give hundreds of stack dumps before perf is scheduled.
  u64 size = options.copies_user_stacks() ? 16 * kMiB << options.records_waits : 2 * kMiB;
  constexpr u64 kMostInAll = 256 * kMiB;
  size = std::min(size, kMostInAll / cpus);
  if (!may_lock_any_amount()) {
    // The kernel allows each user the sysctl's amount for each CPU, and each process its limit on
    // top. A buffer takes a page more than its size.
    rlimit limit{};
    getrlimit(RLIMIT_MEMLOCK, &limit);
    const u64 allowed = (perf_sysctl("mlock_kb") * kKiB) + (limit.rlim_cur / cpus);
    size = std::min<u64>(size, allowed - std::min<u64>(allowed, sysconf(_SC_PAGESIZE)));
  }
  return std::bit_floor(size) > kPerfsBufferSize ? std::bit_floor(size) : 0;
}

bool may_sample_kernel() { return geteuid() == 0 || perf_sysctl("paranoid") <= 1; }

Arguments perf_command(const PerfOptions& options, const std::string& output) {
  Arguments words{"perf", "record", "-k", "mono", "--call-graph", options.call_graph};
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
  if (options.buffer_size)
    words.insert(words.end(), {"-m", fmt::format("{}M", options.buffer_size / kMiB)});
  // perf's thread for BPF events adds up to a second. Without it, a BPF program that is loaded
  // during the run still has its name recorded, and we find older ones in kallsyms.
  if (options.all_cpus) words.emplace_back("-a");
  if (!options.all_cpus && options.can_skip_bpf) words.emplace_back("--no-bpf-event");
  if (options.program && std::ranges::none_of(options.others, chooses_what_to_record)) {
    if (!std::ranges::count(options.others, "--per-thread")) words.emplace_back("--inherit");
    // Unlike -p, this needs no /proc of our pid namespace.
    words.insert(words.end(), {"-t", std::to_string(*options.program)});
    if (!options.synthesize.empty()) words.push_back("--synth=" + options.synthesize);
  }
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

  const i64 level = perf_sysctl("paranoid");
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
  // perf before 5.16 lacks the option, and reading the name needs a /proc of our pid namespace.
  if (has(said, "unknown option `synth")) return !std::exchange(options.synthesize, "").empty();
  if (has(said, "non-root PID namespace")) return std::exchange(options.synthesize, "no") == "task";
  if (has(said, "unknown option `no-bpf-event")) return std::exchange(options.can_skip_bpf, false);
  // Other recordings of the user's may have taken the allowance.
  if (options.buffer_size && (has(said, "error mapping pages") || has(said, "failed to mmap"))) {
    options.buffer_size = options.buffer_size > 4 * kPerfsBufferSize ? options.buffer_size / 4 : 0;
    return true;
  }
  // perf leaves out the kernel's samples by itself, but some kernels also refuse its frames.
  return lacks_permission(said) && std::exchange(options.has_kernel_frames, false);
}

}  // namespace jitinject::launch
