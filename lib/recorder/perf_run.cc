#include "recorder/perf_run.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "io/pending_file.h"

namespace jitinject::recorder {
namespace {

using namespace std::chrono_literals;

constexpr std::array kEndingSignals{SIGINT, SIGTERM, SIGHUP};

std::atomic<int> signals_seen = 0;
std::atomic<int> last_signal = 0;
std::atomic<bool> was_from_terminal = false;

void note_signal(int signal, siginfo_t* about, void* /*context*/) {
  last_signal = signal;
  was_from_terminal = about->si_code == SI_KERNEL;
  ++signals_seen;
}

}  // namespace

PerfRun::PerfRun(Plan plan)
    : plan_(std::move(plan)), said_(io::File::in_memory("perf's messages")) {
  // On Ctrl-C perf would kill the program at once, before its runtime has written all that it
  // knows.
  Spawn perf{
      plan_.perf, perf_command(plan_.options, plan_.output), plan_.workload.variables, {}, true};
  if (const Words& command = plan_.workload.command; !command.empty()) {
    perf.arguments.emplace_back("--");
    launcher_.emplace(plan_.open_files).add_to(perf);
    perf.arguments.insert(perf.arguments.end(), command.begin(), command.end());
  }
  if (plan_.output == "-") std::tie(read_end_, write_end_) = io::File::pipe("perf's output");
  perf.descriptors.emplace_back(write_end_ ? write_end_->descriptor() : said_.descriptor(),
                                STDOUT_FILENO);
  perf.descriptors.emplace_back(said_.descriptor(), STDERR_FILENO);

  // A runtime whose shell has died must stay in our sight.
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  std::signal(SIGCHLD, SIG_DFL);
  perf_ = spawn(perf);

  struct sigaction noting{};
  noting.sa_sigaction = note_signal;
  noting.sa_flags = SA_SIGINFO | SA_RESTART;
  for (size_t i = 0; i < kEndingSignals.size(); ++i) {
    sigaction(kEndingSignals[i], nullptr, &earlier_handlers_[i]);
    const bool is_under_nohup =
        kEndingSignals[i] == SIGHUP && earlier_handlers_[i].sa_handler == SIG_IGN;
    if (!is_under_nohup) sigaction(kEndingSignals[i], &noting, nullptr);
  }
  watcher_ = std::jthread([this](const std::stop_token& stop) { watch(stop); });
}

PerfRun::~PerfRun() {
  abandon();
  wait();
  watcher_.request_stop();
  watcher_.join();
  for (size_t i = 0; i < kEndingSignals.size(); ++i)
    sigaction(kEndingSignals[i], &earlier_handlers_[i], nullptr);
}

std::string PerfRun::input() const {
  return read_end_ ? "/dev/fd/" + std::to_string(read_end_->descriptor()) : plan_.output;
}

bool PerfRun::wait_for_output() const {
  pollfd pipe{read_end_ ? read_end_->descriptor() : -1, POLLIN, 0};
  // perf writes the header before it starts the program, and may fail in between.
  const auto has_begun = [&] { return poll(&pipe, 1, 0) > 0 && (!launcher_ || launcher_->pid()); };
  while (!has_ended_ && !has_begun()) std::this_thread::sleep_for(2ms);
  return !has_ended_ || !ending_.perf_failed;
}

void PerfRun::abandon() {
  is_abandoned_ = true;
  read_end_.reset();
}

const PerfRun::Ending& PerfRun::wait() {
  has_ended_.wait(false);
  return ending_;
}

void PerfRun::watch(const std::stop_token& stop) {
  std::optional<Clock::time_point> started;
  for (; !stop.stop_requested(); std::this_thread::sleep_for(10ms)) {
    if (signals_seen > 1) die(last_signal);
    if (has_ended_) continue;
    const Clock::time_point now = Clock::now();
    if (!started && (!launcher_ || launcher_->pid())) started = now;
    if (!asked_to_end_) {
      is_time_up_ = started && plan_.duration && now - *started >= *plan_.duration;
      if (is_time_up_ || signals_seen > 0 || is_abandoned_) asked_to_end_ = now;
    }
    reap();
    if (asked_to_end_) press_for_end();
    // What the program leaves running in the background is not ours to wait for, unless we ended
    // it.
    const bool is_waiting = asked_to_end_ && now - *asked_to_end_ < 10s;
    if (perf_status_ && (!is_waiting || descendants().empty())) finish();
  }
}

void PerfRun::reap() {
  int status = 0;
  for (pid_t child = 0; (child = waitpid(-1, &status, WNOHANG)) > 0;) {
    if (child == perf_) perf_status_ = status;
  }
}

// Runtimes write their maps and empty their buffers when they exit in good order, so ask gently
// first.
void PerfRun::press_for_end() {
  struct Step {
    std::chrono::milliseconds after;
    int signal;
  };
  // The pause is for a signal that was sent to our whole group, and so has reached them already.
  const std::array steps{
      Step{signals_seen > 0 ? 500ms : 0ms, signals_seen > 0 ? last_signal.load() : SIGINT},
      Step{4s, SIGTERM}, Step{9s, SIGKILL}};
  if (steps_taken_ == steps.size()) return;
  const bool has_program = launcher_ && launcher_->pid();
  if (has_program &&
      Clock::now() - asked_to_end_.value_or(Clock::now()) < steps[steps_taken_].after)
    return;

  if (!has_program) {
    if (!perf_status_) kill(perf_, SIGTERM);
    steps_taken_ = steps.size();
  } else if (const size_t step = steps_taken_++; step > 0 || !was_from_terminal) {
    signal_programs(steps[step].signal);
  }
}

void PerfRun::signal_programs(int signal) const {
  for (const pid_t pid : descendants()) {
    if (pid != perf_) kill(pid, signal);
  }
}

void PerfRun::finish() {
  constexpr int kPerfsOwnFailure = 255;
  ending_.perf_said = as_text(said_.read_up_to(0, kMiB));
  if (launcher_) ending_.program = launcher_->pid();
  // perf exits as the program did, even by the same signal.
  const int code = exit_code_in(perf_status_.value_or(0));
  const bool says_it_finished =
      ending_.perf_said.find("[ perf record: Captured") != std::string::npos;
  if (ending_.program) {
    ending_.perf_failed = code == kPerfsOwnFailure && !says_it_finished;
    ending_.exit_code = is_time_up_ ? 0 : code;
  } else {
    ending_.perf_failed = launcher_ || (code != 0 && code != 128 + SIGTERM);
  }
  write_end_.reset();
  has_ended_ = true;
  has_ended_.notify_all();
}

void PerfRun::die(int signal) const {
  for (const pid_t pid : has_ended_ ? std::vector<pid_t>{} : descendants()) kill(pid, SIGKILL);
  plan_.before_dying();
  io::remove_temporaries_and_die(signal);
  _exit(128 + signal);
}

}  // namespace jitinject::recorder
