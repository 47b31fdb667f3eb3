#include "launch/child_process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <thread>

#include "base/error.h"
#include "io/paths.h"

namespace jitinject::launch {

std::string users_value(std::string_view variable) {
  const char* value = std::getenv(std::string(variable).c_str());
  return value ? value : "";
}

Arguments environment_with(const Variables& variables) {
  Arguments entries;
  for (char* const* entry = environ; *entry; ++entry) {
    const std::string text = *entry;
    if (!variables.contains(text.substr(0, text.find('=')))) entries.push_back(text);
  }
  for (const auto& [name, value] : variables) entries.emplace_back(name).append("=").append(value);
  return entries;
}

std::optional<std::filesystem::path> find_program(const std::string& word) {
  if (word.find('/') != std::string::npos) {
    return io::is_program(word) ? std::optional<std::filesystem::path>(word) : std::nullopt;
  }
  const std::vector<std::string> found = io::programs_on_path(word);
  if (found.empty()) return std::nullopt;
  return found.front();
}

std::vector<char*> as_argv(Arguments& words) {
  std::vector<char*> pointers;
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

pid_t spawn(const Spawn& how) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (const auto& [ours, theirs] : how.descriptors)
    posix_spawn_file_actions_adddup2(&actions, ours, theirs);

  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t ignored_by_us;
  sigemptyset(&ignored_by_us);
  for (const int signal : {SIGPIPE, SIGXFSZ}) sigaddset(&ignored_by_us, signal);
  posix_spawnattr_setsigdefault(&attributes, &ignored_by_us);
  sigset_t none;
  sigemptyset(&none);
  posix_spawnattr_setsigmask(&attributes, &none);
  constexpr short kFlags = POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK;
  posix_spawnattr_setflags(&attributes,
                           how.has_own_group ? kFlags | POSIX_SPAWN_SETPGROUP : kFlags);

  Arguments arguments = how.arguments;
  Arguments environment = environment_with(how.variables);
  pid_t pid = 0;
  const int error = posix_spawn(&pid, how.program.c_str(), &actions, &attributes,
                                as_argv(arguments).data(), as_argv(environment).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  errno = error;
  if (error != 0) throw Error::from_errno(how.program.string(), "run");
  return pid;
}

int exit_code_in(int wait_status) {
  return WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}

bool succeeds(const std::filesystem::path& program, Arguments arguments,
              const Variables& variables) {
  using namespace std::chrono_literals;
  const io::File nothing(open("/dev/null", O_RDWR | O_CLOEXEC), "/dev/null");
  const int null = nothing.descriptor();
  arguments.insert(arguments.begin(), program);
  pid_t pid = 0;
  try {
    pid = spawn({program, std::move(arguments), variables, {{null, 0}, {null, 1}, {null, 2}}});
  } catch (const Error&) {
    return false;
  }
  const auto deadline = std::chrono::steady_clock::now() + 15s;
  int status = 0;
  while (waitpid(pid, &status, WNOHANG) == 0) {
    if (std::chrono::steady_clock::now() > deadline) kill(pid, SIGKILL);
    std::this_thread::sleep_for(2ms);
  }
  return status == 0;
}

std::pair<io::File, io::File> socket_pair() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw Error::from_errno("a socket", "create");
  return {io::File(ends[0], "a socket"), io::File(ends[1], "a socket")};
}

std::pair<pid_t, io::File> fork_with_socket(const std::function<void(int socket)>& child) {
  auto [ours, theirs] = socket_pair();
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  const pid_t pid = fork();
  if (pid == 0) {
    close(ours.descriptor());
    child(theirs.descriptor());
    _exit(0);
  }
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  if (pid < 0) throw Error::from_errno("a process", "start");
  return {pid, std::move(ours)};
}

bool send_byte(int descriptor, int byte) {
  const auto value = static_cast<u8>(byte);
  return TEMP_FAILURE_RETRY(write(descriptor, &value, 1)) == 1;
}

std::optional<u8> receive_byte(int descriptor) {
  u8 byte = 0;
  return TEMP_FAILURE_RETRY(read(descriptor, &byte, 1)) == 1 ? std::optional(byte) : std::nullopt;
}

}  // namespace jitinject::launch
