#pragma once

#include <sys/types.h>

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "io/file.h"

namespace jitinject::launch {

using Arguments = std::vector<std::string>;
using Variables = std::map<std::string, std::string>;

// Of our own environment. Empty if it is not set.
std::string users_value(std::string_view variable);
// Ours, with these on top.
Arguments environment_with(const Variables& variables);

// The file that a shell would run for this word.
std::optional<std::filesystem::path> find_program(const std::string& word);

// Ends with null. It points into `words`.
std::vector<char*> as_argv(Arguments& words);

struct Spawn {
  std::filesystem::path program;
  Arguments arguments;                           // with the program's name first
  Variables variables;                           // on top of ours
  std::vector<std::pair<int, int>> descriptors;  // Each of ours becomes the child's second number.
  bool has_own_group = false;                    // and so is out of the reach of Ctrl-C
};
// Throws Error.
pid_t spawn(const Spawn& how);

// As a shell gives it: 128 and the signal's number for a process that was killed.
int exit_code_in(int wait_status);

// Runs a program with no input or output, and gives it some seconds to exit with 0.
bool succeeds(const std::filesystem::path& program, Arguments arguments,
              const Variables& variables = {});

// Both ends are closed by an exec.
std::pair<io::File, io::File> socket_pair();
// Starts a copy of this process, which calls `child` with its end of a socket, and exits. It has
// all signals blocked, and may call only what a signal handler may. Returns its pid and our end.
std::pair<pid_t, io::File> fork_with_socket(const std::function<void(int socket)>& child);
bool send_byte(int descriptor, int byte);
// Nothing at the end, or if a descriptor that does not block has none.
std::optional<u8> receive_byte(int descriptor);

}  // namespace jitinject::launch
