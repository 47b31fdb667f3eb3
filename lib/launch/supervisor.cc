#include "launch/supervisor.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "io/pending_file.h"

namespace jitinject::launch {
namespace {

using namespace std::chrono_literals;

// timeout(1) signals us, and a moment later our whole group.
constexpr auto kTimeForTheGroupsSignal = 100ms;
// Until we have said what we are waiting for, more signals are the same request.
constexpr auto kPatience = 1s;
// The program's children are often about to end when it has.
constexpr auto kTimeForStragglers = 200ms;

}  // namespace

Supervisor::Supervisor(Plan plan, const Signals& signals, Program* program, Perf& perf)
    : plan_(std::move(plan)),
      signals_(signals),
      program_(program),
      perf_(perf),
      thread_([this](const std::stop_token& stop) { watch(stop); }) {}

Supervisor::~Supervisor() {
  wait();
  thread_.request_stop();
  kill(getpid(), SIGCHLD);  // wakes the thread
}

const Supervisor::Ending& Supervisor::wait() const {
  has_ended_.wait(false);
  return ending_;
}

void Supervisor::watch(const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    if (stage_ != Stage::kEnded) reap();
    for (const int signal : signals_.take()) on_signal(signal);
    if (stage_ == Stage::kStarting) try_to_begin();
    if (stage_ == Stage::kRecording) pass_signals_on();
    if (stage_ == Stage::kRecording && is_run_over()) stop_perf();
    if (stage_ == Stage::kStoppingPerf && perf_ended_) finish();
    offer_force();

    const bool is_hurried = request_ || program_ended_ || plan_.duration || !to_pass_on_.empty();
    std::array<pollfd, 2> sources{
        {{signals_.descriptor(), POLLIN, 0},
         {stage_ == Stage::kStarting ? perf_.sentinel() : -1, POLLIN, 0}}};
    poll(sources.data(), sources.size(), is_hurried ? 10 : 100);
  }
}

// As the subreaper, we also get the orphans among the program's descendants.
void Supervisor::reap() {
  int status = 0;
  for (pid_t child = 0; (child = waitpid(-1, &status, WNOHANG)) > 0;) {
    if (child == perf_.pid()) {
      perf_ended_ = Clock::now();
      ending_.perf_failed = Perf::has_failed(status);
    } else if (program_ && child == program_->pid()) {
      program_ended_ = Clock::now();
      if (ending_.has_begun) ending_.exit_code = is_time_up_ ? 0 : exit_code_in(status);
    }
  }
}

void Supervisor::on_signal(int signal) {
  const Clock::time_point now = Clock::now();
  if (!is_ending(signal) || !request_) to_pass_on_.try_emplace(signal, now);
  if (!is_ending(signal)) return;
  if (!request_) request_ = {signal, now};
  if (!request_->has_offered_force || signal == SIGHUP) return;

  request_ = {signal, now};
  if (stage_ != Stage::kRecording) {
    plan_.before_dying();
    io::remove_temporaries_and_die(signal);
  } else if (signal == SIGINT) {
    for (const Descendant& process : foreground()) kill(process.pid, SIGKILL);
  } else {
    to_pass_on_.try_emplace(signal, now);
    gave_up_waiting_ = true;
  }
}

void Supervisor::pass_signals_on() {
  const Clock::time_point now = Clock::now();
  std::erase_if(to_pass_on_, [&](const auto& entry) {
    const auto& [signal, time] = entry;
    if (now - time < kTimeForTheGroupsSignal) return false;
    send(signal, signals_.went_to_the_group(signal));
    return true;
  });
  const bool is_over =
      (plan_.duration && now - began_ >= *plan_.duration) || (plan_.ends_with_perf && perf_ended_);
  if (is_over && !request_ && !program_ended_) {
    is_time_up_ = true;
    request_ = {SIGINT, now};
    send(SIGINT, false);
  }
}

void Supervisor::send(int signal, bool group_has_it) const {
  for (const Descendant& process : foreground()) {
    if (group_has_it && process.group == getpgrp()) continue;
    if (!is_ending(signal) && process.pid != program_->pid()) continue;
    // A shell has its background jobs ignore SIGINT.
    kill(process.pid, signal == SIGINT && process.ignores(SIGINT) ? SIGTERM : signal);
  }
}

void Supervisor::offer_force() {
  if (!request_ || request_->has_offered_force || Clock::now() - request_->time < kPatience) return;
  const std::vector<Descendant> processes =
      stage_ == Stage::kRecording ? awaited() : std::vector<Descendant>();
  if (stage_ == Stage::kRecording && processes.empty()) return;
  request_->has_offered_force = true;
  plan_.say(processes.empty()
                ? "writing the outputs; another Ctrl-C stops that, and keeps the raw recording"
                : fmt::format("waiting for {} to end; another Ctrl-C kills {}", list_of(processes),
                              processes.size() == 1 ? "it" : "them"));
}

void Supervisor::try_to_begin() {
  pollfd sentinel{perf_.sentinel(), POLLIN, 0};
  if (request_) {
    ending_.exit_code = 128 + request_->signal;
  } else if (poll(&sentinel, 1, 0) > 0 && receive_byte(sentinel.fd)) {
    ending_.start_error = program_ ? program_->release() : 0;
    ending_.has_begun = ending_.start_error == 0;
    began_ = Clock::now();
    if (!program_ && !plan_.duration) plan_.say("recording; Ctrl-C ends it");
  } else if (!perf_ended_) {
    return;
  }
  if (ending_.has_begun) {
    stage_ = Stage::kRecording;
  } else {
    stop_perf();
  }
}

bool Supervisor::is_run_over() {
  if (!program_) return request_ || perf_ended_;
  if (!to_pass_on_.empty()) return false;
  if (!gave_up_waiting_ && (!program_ended_ || (request_ && !awaited().empty()))) return false;
  ending_.survivors = family();
  if (!program_ended_) ending_.exit_code = 128 + SIGTERM;
  return ending_.survivors.empty() || !program_ended_ ||
         Clock::now() - *program_ended_ >= kTimeForStragglers;
}

void Supervisor::stop_perf() {
  ending_.time = Clock::now();
  ending_.was_asked_to_end = request_.has_value();
  ending_.perf_left_early = program_ && perf_ended_ && Clock::now() - *perf_ended_ > kPatience;
  // The outputs take a moment, in which a late repeat of the request must not cost them.
  if (request_) request_ = {request_->signal, Clock::now()};
  perf_.stop();
  stage_ = Stage::kStoppingPerf;
}

void Supervisor::finish() {
  reap();  // An orphan may have ended since the last time.
  perf_.end_pipe();
  stage_ = Stage::kEnded;
  has_ended_ = true;
  has_ended_.notify_all();
}

std::vector<Descendant> Supervisor::family() const {
  std::set<pid_t> others = plan_.bystanders;
  others.insert({signals_.witness(), perf_.pid()});
  std::vector<Descendant> processes = descendants(others);
  std::erase_if(processes, [&](const Descendant& process) { return process.group == perf_.pid(); });
  const pid_t program = program_ && !program_ended_ ? program_->pid() : 0;
  if (program && !std::ranges::count(processes, program, &Descendant::pid))
    processes.push_back({program, getpgid(program), "the program"});
  return processes;
}

std::vector<Descendant> Supervisor::foreground() const {
  if (!program_) return {};
  // A program such as timeout(1) makes a group of its own.
  std::vector<Descendant> processes = family();
  std::erase_if(processes, [&](const Descendant& process) {
    return process.group != getpgrp() && process.group != program_->pid() &&
           process.pid != program_->pid();
  });
  return processes;
}

std::vector<Descendant> Supervisor::awaited() const {
  std::vector<Descendant> processes = foreground();
  std::erase_if(processes, [&](const Descendant& process) {
    return program_ended_ && request_ && process.ignores(request_->signal);
  });
  return processes;
}

std::string list_of(const std::vector<Descendant>& processes) {
  constexpr size_t kMostShown = 5;
  std::vector<std::string> names;
  for (const Descendant& process : processes) {
    if (names.size() < kMostShown)
      names.push_back(fmt::format("{} (pid {})", process.name, process.pid));
  }
  const size_t more = processes.size() - names.size();
  return fmt::format("{}{}", fmt::join(names, ", "), more ? fmt::format(" and {} more", more) : "");
}

}  // namespace jitinject::launch
