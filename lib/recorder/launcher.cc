#include "recorder/launcher.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <csignal>
#include <cstring>

#include "base/error.h"
#include "base/text.h"

namespace jitinject::recorder {

Launcher::Launcher(rlim_t open_files)
    : open_files_(open_files),
      output_(io::File::duplicate(STDOUT_FILENO, "standard output")),
      errors_(io::File::duplicate(STDERR_FILENO, "standard error")),
      pid_(io::File::in_memory("the program's pid")) {}

void Launcher::add_to(Spawn& perf) const {
  for (const io::File* file : {&output_, &errors_, &pid_})
    perf.descriptors.emplace_back(file->descriptor(), file->descriptor());  // only to keep it open
  perf.arguments.insert(
      perf.arguments.end(),
      {std::filesystem::read_symlink("/proc/self/exe"), std::string(kLauncherWord),
       fmt::format("{},{},{},{}", output_.descriptor(), errors_.descriptor(), pid_.descriptor(),
                   open_files_)});
}

std::optional<pid_t> Launcher::pid() const {
  return parse_number<pid_t>(as_text(pid_.read_up_to(0, 16)));
}

int become_program(Words arguments) {
  std::vector<rlim_t> numbers;
  for (const std::string_view number :
       split(arguments.empty() ? std::string_view() : arguments.front(), ","))
    numbers.push_back(parse_number<rlim_t>(number).value_or(0));
  if (numbers.size() != 4 || arguments.size() < 2)
    throw Error(kLauncherWord, "only `jitinject record` gives this");
  arguments.erase(arguments.begin());

  for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) {
    const io::File copy(static_cast<int>(numbers[stream - 1]), "a standard stream");
    dup2(copy.descriptor(), stream);
  }
  io::File(static_cast<int>(numbers[2]), "the program's pid")
      .write(text_bytes(std::to_string(getpid())));
  rlimit open_files{};
  getrlimit(RLIMIT_NOFILE, &open_files);
  open_files.rlim_cur = numbers[3];
  setrlimit(RLIMIT_NOFILE, &open_files);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);

  execvp(arguments.front().c_str(), as_argv(arguments).data());
  const int error = errno;
  fmt::print(stderr, "jitinject: {}: cannot run: {}\n", printable(arguments.front()),
             std::strerror(error));
  return error == ENOENT ? 127 : 126;
}

}  // namespace jitinject::recorder
