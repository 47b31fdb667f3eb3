#include "launch/program.h"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>

namespace jitinject::launch {

Inheritance Inheritance::of_this_process() {
  Inheritance ours;
  getrlimit(RLIMIT_NOFILE, &ours.open_files);
  pthread_sigmask(SIG_SETMASK, nullptr, &ours.blocked);
  sigemptyset(&ours.ignored);
  for (int signal = 1; signal < NSIG; ++signal) {
    struct sigaction action{};
    if (sigaction(signal, nullptr, &action) == 0 && action.sa_handler == SIG_IGN)
      sigaddset(&ours.ignored, signal);
  }
  return ours;
}

Program::Program(Arguments command, const Variables& variables, const Inheritance& inheritance) {
  Arguments environment = environment_with(variables);
  const std::vector<char*> argv = as_argv(command);
  const std::vector<char*> envp = as_argv(environment);
  const std::string name = std::filesystem::path(command.front()).filename();
  std::tie(pid_, gate_) = fork_with_socket([&](int gate) {
    // perf may sample the start of the exec, which then counts as the program's.
    prctl(PR_SET_NAME, name.c_str());
    setrlimit(RLIMIT_NOFILE, &inheritance.open_files);
    for (int signal = 1; signal < NSIG; ++signal)
      std::signal(signal, sigismember(&inheritance.ignored, signal) == 1 ? SIG_IGN : SIG_DFL);
    if (!receive_byte(gate)) return;
    sigprocmask(SIG_SETMASK, &inheritance.blocked, nullptr);
    execvpe(argv.front(), argv.data(), envp.data());
    send_byte(gate, errno);
  });
}

Program::~Program() {
  if (!gate_) return;
  gate_.reset();
  waitpid(pid_, nullptr, 0);
}

int Program::release() {
  const std::optional<io::File> gate = std::exchange(gate_, std::nullopt);
  if (!gate || !send_byte(gate->descriptor(), 0)) return ESRCH;
  return receive_byte(gate->descriptor()).value_or(0);  // A successful exec closes the socket.
}

}  // namespace jitinject::launch
