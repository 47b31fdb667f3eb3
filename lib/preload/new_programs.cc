// Keeps V8's flags and this library together in the environment of each new program. The flags
// alone would fill its working folder, and a library that it cannot load makes its loader complain.
//
// All of this may run after vfork(), so it uses only the stack.
#include <alloca.h>
#include <spawn.h>

#include <cerrno>
#include <span>

#include "preload/process.h"

namespace preload {
namespace {

constexpr std::array kV8Options{kNode, kDeno};
// Known from the start, because the run's folder may be out of reach later.
std::array<bool, kV8Options.size()> are_ours{};

// A variable's new value, in parts. An empty one unsets it.
struct Change {
  Text variable;
  std::array<Text, 3> parts;

  size_t value_size() const { return parts[0].size() + parts[1].size() + parts[2].size(); }
};
using Changes = std::array<Change, 1 + kV8Options.size()>;

// Returns how many of `changes` it has filled.
size_t find_changes(const char* program, char* const* environment, Changes& changes) {
  const Options library{"", "LD_PRELOAD", ':', library_path()};
  const Text preloads = value_in(environment, library.variable);
  const Remainder others = without(preloads, library);
  size_t count = 0;
  for (size_t i = 0; i < kV8Options.size(); ++i) {
    const Options& options = kV8Options[i];
    const auto [front, back, had_them] = without(value_in(environment, options.variable), options);
    if (had_them && are_ours[i]) changes[count++] = {options.variable, {front, back}};
  }
  if (count == 0 && !others.had_them) return 0;

  // Another root or a private /tmp hides the library.
  if (access(library_path(), R_OK) != 0 ||
      (contains(program, "/") && cannot_load(program, library_path()))) {
    changes[count] = {library.variable, {others.front, others.back}};
    return count + 1;
  }
  changes[0] = {library.variable, {preloads, preloads.empty() ? "" : ":", library.words}};
  return others.had_them ? 0 : 1;
}

// `start` starts the program with the environment that it is given.
template <class Start>
int start_fitted(const char* program, char* const* environment, const Start& start) {
  Changes all{};
  const std::span changes(all.data(), program ? find_changes(program, environment, all) : 0);
  if (changes.empty()) return start(environment);

  size_t count = 0;
  while (environment[count]) ++count;
  auto** fitted = static_cast<char**>(alloca((count + changes.size() + 1) * sizeof(char*)));
  char** end = std::copy_if(environment, environment + count, fitted, [&](Text entry) {
    const Text variable = before(entry, entry.find('='));
    return std::ranges::count(changes, variable, &Change::variable) == 0;
  });
  for (const Change& change : changes) {
    if (change.value_size() == 0) continue;
    char* at = *end++ =
        static_cast<char*>(alloca(change.variable.size() + change.value_size() + 2));
    at = std::ranges::copy(change.variable, at).out;
    *at++ = '=';
    for (const Text part : change.parts) at = std::ranges::copy(part, at).out;
    *at = '\0';
  }
  *end = nullptr;
  return start(fitted);
}

using Exec = int(const char*, char* const*, char* const*);
using Spawn = int(pid_t*, const char*, const posix_spawn_file_actions_t*, const posix_spawnattr_t*,
                  char* const*, char* const*);

Next<Exec> next_execve("execve");
Next<Exec> next_execvpe("execvpe");
Next<Spawn> next_spawn("posix_spawn");
Next<Spawn> next_spawnp("posix_spawnp");

int exec_through(Next<Exec>& next, const char* program, char* const* arguments,
                 char* const* environment) {
  return start_fitted(program, environment,
                      [&](char* const* fitted) { return next.get()(program, arguments, fitted); });
}

__attribute__((constructor)) void prepare_for_new_programs() {
  const int error = errno;
  for (size_t i = 0; i < kV8Options.size(); ++i) are_ours[i] = is_claimed(kV8Options[i].runtime);
  next_execve.get();
  next_execvpe.get();
  next_spawn.get();
  next_spawnp.get();
  errno = error;
}

}  // namespace

extern "C" {
Exec our_execve INTERPOSES("execve");
Exec our_execvpe INTERPOSES("execvpe");
int our_execv(const char* program, char* const* arguments) INTERPOSES("execv");
int our_execvp(const char* program, char* const* arguments) INTERPOSES("execvp");
Spawn our_spawn INTERPOSES("posix_spawn");
Spawn our_spawnp INTERPOSES("posix_spawnp");
}

int our_execve(const char* program, char* const* arguments, char* const* environment) {
  return exec_through(next_execve, program, arguments, environment);
}

int our_execvpe(const char* program, char* const* arguments, char* const* environment) {
  return exec_through(next_execvpe, program, arguments, environment);
}

int our_execv(const char* program, char* const* arguments) {
  return exec_through(next_execve, program, arguments, environ);
}

int our_execvp(const char* program, char* const* arguments) {
  return exec_through(next_execvpe, program, arguments, environ);
}

int our_spawn(pid_t* pid, const char* program, const posix_spawn_file_actions_t* actions,
              const posix_spawnattr_t* attributes, char* const* arguments,
              char* const* environment) {
  return start_fitted(program, environment, [&](char* const* fitted) {
    return next_spawn.get()(pid, program, actions, attributes, arguments, fitted);
  });
}

int our_spawnp(pid_t* pid, const char* program, const posix_spawn_file_actions_t* actions,
               const posix_spawnattr_t* attributes, char* const* arguments,
               char* const* environment) {
  return start_fitted(program, environment, [&](char* const* fitted) {
    return next_spawnp.get()(pid, program, actions, attributes, arguments, fitted);
  });
}

}  // namespace preload
