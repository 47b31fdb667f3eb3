#include "recorder/child_process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <thread>

#include "base/error.h"
#include "base/text.h"
#include "io/paths.h"

namespace jitinject::recorder {
namespace {

Words environment_with(const Variables& variables) {
  Words entries;
  for (char* const* entry = environ; *entry; ++entry) {
    const std::string text = *entry;
    if (!variables.contains(text.substr(0, text.find('=')))) entries.push_back(text);
  }
  for (const auto& [name, value] : variables) entries.emplace_back(name).append("=").append(value);
  return entries;
}

}  // namespace

std::optional<std::filesystem::path> find_program(const std::string& word) {
  if (word.find('/') != std::string::npos) {
    return io::is_program(word) ? std::optional<std::filesystem::path>(word) : std::nullopt;
  }
  const std::vector<std::string> found = io::programs_on_path(word);
  if (found.empty()) return std::nullopt;
  return found.front();
}

std::vector<char*> as_argv(Words& words) {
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

  posix_spawnattr_setflags(&attributes, how.has_own_group
                                            ? POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETPGROUP
                                            : POSIX_SPAWN_SETSIGDEF);

  Words arguments = how.arguments;
  Words environment = environment_with(how.variables);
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

bool succeeds(const std::filesystem::path& program, Words arguments, const Variables& variables) {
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

std::vector<pid_t> descendants() {
  std::multimap<pid_t, pid_t> children;
  for (const std::filesystem::path& folder : io::entries_of("/proc")) {
    const std::optional<pid_t> pid = parse_number<pid_t>(folder.filename().string());
    std::string stat;
    if (!pid || !std::getline(std::ifstream(folder / "stat"), stat, '\0')) continue;
    // The state and the parent follow the name, which can hold anything.
    const auto fields = split(std::string_view(stat).substr(stat.rfind(')') + 1), " ");
    if (fields.size() > 1 && fields[0] != "Z")
      children.emplace(parse_number<pid_t>(fields[1]).value_or(0), *pid);
  }
  std::vector<pid_t> found{getpid()};
  for (size_t i = 0; i < found.size(); ++i) {
    while (const auto child = children.extract(found[i])) found.push_back(child.mapped());
  }
  found.erase(found.begin());
  return found;
}

}  // namespace jitinject::recorder
