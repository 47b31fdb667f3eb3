#include "launch/signals.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>

#include "launch/child_process.h"

namespace jitinject::launch {
namespace {

std::atomic<int> arrivals_descriptor = -1;

void note_arrival(int signal) {
  const int error = errno;
  send_byte(arrivals_descriptor, signal);
  errno = error;
}

void be_witness(int socket) {
  prctl(PR_SET_NAME, "signal-witness");
  while (const std::optional<u8> signal = receive_byte(socket)) {
    sigset_t wanted;
    sigemptyset(&wanted);
    sigaddset(&wanted, *signal);
    const timespec at_once{};
    send_byte(socket, sigtimedwait(&wanted, nullptr, &at_once) > 0);
  }
}

}  // namespace

Signals::Signals() : arrivals_(io::File::pipe("signals")) {
  std::tie(witness_, to_witness_) = fork_with_socket(be_witness);
  fcntl(arrivals_.first.descriptor(), F_SETFL, O_NONBLOCK);
  fcntl(arrivals_.second.descriptor(), F_SETFL, O_NONBLOCK);
  arrivals_descriptor = arrivals_.second.descriptor();

  struct sigaction noting{};
  noting.sa_handler = note_arrival;
  noting.sa_flags = SA_RESTART | SA_NOCLDSTOP;
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGCHLD}) {
    sigaction(signal, nullptr, &earlier_[signal]);
    const bool is_under_nohup = signal == SIGHUP && earlier_[signal].sa_handler == SIG_IGN;
    if (!is_under_nohup) sigaction(signal, &noting, nullptr);
  }
}

Signals::~Signals() {
  for (const auto& [signal, action] : earlier_) sigaction(signal, &action, nullptr);
  to_witness_.reset();
  waitpid(witness_, nullptr, 0);
}

std::vector<int> Signals::take() const {
  std::vector<int> signals;
  while (const std::optional<u8> signal = receive_byte(descriptor())) {
    if (*signal != SIGCHLD) signals.push_back(*signal);
  }
  return signals;
}

bool Signals::went_to_the_group(int signal) const {
  return to_witness_ && send_byte(to_witness_->descriptor(), signal) &&
         receive_byte(to_witness_->descriptor()).value_or(0);
}

}  // namespace jitinject::launch
