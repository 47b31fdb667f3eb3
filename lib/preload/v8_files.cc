#include "preload/v8_files.h"

#include <cerrno>

#include "preload/process.h"

namespace preload {
namespace {

V8Files of_ours;

// V8 takes _ for -.
bool starts_with_flag(Text word, Text flag) {
  return word.size() >= flag.size() &&
         std::ranges::equal(before(word, flag.size()), flag,
                            [](char a, char b) { return a == b || (a == '_' && b == '-'); });
}

// The files that the user's own flags ask for stay where the user expects them.
void note_users_flags(Text flags) {
  any_word(flags, " ,=\"", [](Text word) {
    const auto is = [&](Text flag) {
      return word.size() == flag.size() && starts_with_flag(word, flag);
    };
    if (starts_with_flag(word, "--perf-prof")) of_ours.dump = false;
    if (starts_with_flag(word, "--perf-basic-prof")) of_ours.map = false;
    if (is("--prof") || is("--prof-cpp") || is("--ll-prof") || is("--log") || is("--logfile") ||
        starts_with_flag(word, "--log-"))
      of_ours.log = false;
    return false;
  });
}

bool takes_the_next_word(Text option) {
  return any_word(kNodesValuedOptions, " ", [&](Text word) { return word == option; });
}

// What follows the script is the script's, as --log-level often is.
void note_users_arguments(Text arguments) {
  const Text ends("\0", 1);
  bool is_nodes_own = true;
  bool is_value = true;  // The first word is the program.
  any_word(arguments, ends, [&](Text word) {
    if (!is_value && (word == "--" || !word.starts_with('-'))) is_nodes_own = false;
    if ((is_nodes_own && !is_value) || word.starts_with("--v8-flags=")) note_users_flags(word);
    is_value = !is_value && takes_the_next_word(word);
    return false;
  });
}

// It runs before the program can change its title, which overwrites its arguments.
__attribute__((constructor)) void find_v8_files_of_ours() {
  if (!hosts_v8()) return;
  const int error = errno;
  const Options& options = is_node() ? kNode : kDeno;
  const auto [front, back, had_them] = without(value_in(environ, options.variable), options);
  if (had_them && is_claimed(options.runtime)) {
    of_ours = {true, true, true};
    note_users_flags(front);
    note_users_flags(back);
    note_users_arguments(Arguments().text());
  }
  errno = error;
}

}  // namespace

const V8Files& v8_files_of_ours() { return of_ours; }

}  // namespace preload
