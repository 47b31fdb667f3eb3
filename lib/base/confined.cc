#include "base/confined.h"

#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <utility>

#include "base/exhaustion.h"
#include "base/limits.h"

namespace jitinject {
namespace {

using Make = std::function<std::string(size_t)>;

// Writes each result with a NUL after it.
[[noreturn]] void serve(size_t first, size_t count, const Make& make, int pipe) noexcept {
  prctl(PR_SET_DUMPABLE, 0);
  signal(SIGSEGV, SIG_DFL);
  signal(SIGVTALRM, SIG_DFL);
  sigset_t none;
  sigemptyset(&none);
  pthread_sigmask(SIG_SETMASK, &none, nullptr);
  rlimit stack{};
  getrlimit(RLIMIT_STACK, &stack);
  stack.rlim_cur =
      std::min<rlim_t>(stack.rlim_max, 120 * kMiB);  // The kernel leaves room for this.
  setrlimit(RLIMIT_STACK, &stack);

  const itimerval budget{.it_value = {.tv_usec = limits::kConfinedTime}};
  for (size_t item = first; item < count; ++item) {
    setitimer(ITIMER_VIRTUAL, &budget, nullptr);
    if (dprintf(pipe, "%s%c", make(item).c_str(), 0) < 0) break;
  }
  _exit(0);
}

// Appends the results that one child gives before it ends.
void run_child(size_t count, const Make& make, std::vector<std::optional<std::string>>& results) {
  std::array<int, 2> ends{};
  if (pipe(ends.data()) != 0) throw OutOfDescriptors(errno);
  const pid_t child = fork();
  if (child == 0) {
    close(ends[0]);
    serve(results.size(), count, make, ends[1]);
  }
  close(ends[1]);

  std::string result;
  std::array<char, 16 * kKiB> buffer{};
  for (ssize_t size = 0;
       (size = TEMP_FAILURE_RETRY(read(ends[0], buffer.data(), buffer.size()))) > 0;) {
    for (const char c : std::span(buffer).first(size)) {
      if (c == 0) {
        results.emplace_back(std::exchange(result, {}));
      } else {
        result += c;
      }
    }
  }
  close(ends[0]);
  if (child > 0) waitpid(child, nullptr, 0);
}

}  // namespace

std::vector<std::optional<std::string>> make_confined(size_t count, const Make& make) {
  std::vector<std::optional<std::string>> results;
  for (u64 failures = 0; results.size() < count && failures < limits::kConfinedFailures;
       ++failures) {
    run_child(count, make, results);
    results.emplace_back();  // for the item at which it died
  }
  results.resize(count);
  return results;
}

}  // namespace jitinject
