#include "launch/perf.h"

#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "launch/process_tree.h"
#include "recording/recorded_command.h"

namespace jitinject::launch {

Perf::Perf(Plan plan) {
  while (!try_to_start(plan)) {
    if (!ask_for_less(said(), plan.options))
      throw PerfRefused(explain_refusal(said(), plan.options), said());
  }
}

bool Perf::try_to_start(const Plan& plan) {
  Spawn perf{plan.program, perf_command(plan.options, plan.output)};
  perf.has_own_group = true;
  // perf looks its workload up in /proc, and gives up if that has no such pid.
  if (const auto unshare =
          proc_has_our_pids() || geteuid() != 0 ? std::nullopt : find_program("unshare")) {
    perf.arguments.front() = std::exchange(perf.program, *unshare);
    perf.arguments.insert(perf.arguments.begin(), {"unshare", "--mount-proc"});
  }
  perf.arguments.insert(perf.arguments.end(), {"--", "/bin/sh", "-c", "echo >&0; read _; exit 0",
                                               std::string(recording::kSentinelName)});
  perf.arguments.insert(perf.arguments.end(), plan.description.begin(), plan.description.end());

  const int messages = said_.emplace(io::File::in_memory("perf's messages")).descriptor();
  if (plan.output == "-") std::tie(read_end_, write_end_) = io::File::pipe("perf's output");
  const int pipe = write_end_ ? write_end_->descriptor() : -1;
  auto [ours, theirs] = socket_pair();
  sentinel_ = std::move(ours);
  perf.descriptors = {{theirs.descriptor(), STDIN_FILENO},
                      {write_end_ ? pipe : messages, STDOUT_FILENO},
                      {messages, STDERR_FILENO}};
  pid_ = spawn(perf);
  plan.while_starting();

  // With -a, perf can fill the pipe before it starts the sentinel.
  for (;;) {
    constexpr int kPause = 5;  // milliseconds
    pollfd begun{sentinel(), POLLIN, 0};
    pollfd has_room{pipe, POLLOUT, 0};
    if (poll(&begun, 1, kPause) > 0 || (write_end_ && poll(&has_room, 1, 0) == 0)) return true;
    if (waitpid(pid_, nullptr, WNOHANG) != 0) return false;
  }
}

std::string Perf::said() const {
  return said_ ? std::string(as_text(said_->read_up_to(0, kMiB))) : "";
}

// When all that it records has ended, perf ends the sentinel with SIGTERM, and then itself. A
// signal from elsewhere also ends it in good order.
bool Perf::has_failed(int wait_status) {
  const int code = exit_code_in(wait_status);
  return code != 0 && code != 128 + SIGTERM && code != 128 + SIGINT;
}

std::string Perf::pipe_path() const {
  return "/dev/fd/" + std::to_string(read_end_ ? read_end_->descriptor() : -1);
}

}  // namespace jitinject::launch
