#pragma once

#include <sys/types.h>

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace jitinject::recorder {

using Words = std::vector<std::string>;
using Variables = std::map<std::string, std::string>;

// The file that a shell would run for this word.
std::optional<std::filesystem::path> find_program(const std::string& word);

// Ends with null. It points into `words`.
std::vector<char*> as_argv(Words& words);

struct Spawn {
  std::filesystem::path program;
  Words arguments;                               // with the program's name first
  Variables variables;                           // on top of ours
  std::vector<std::pair<int, int>> descriptors;  // Each of ours becomes the child's second number.
  bool blocks_interrupts = false;
};
// Throws Error.
pid_t spawn(const Spawn& how);

// As a shell gives it: 128 and the signal's number for a process that was killed.
int exit_code_in(int wait_status);

// Runs a program with no input or output, and gives it some seconds to exit with 0.
bool succeeds(const std::filesystem::path& program, Words arguments,
              const Variables& variables = {});

// The live processes below this one.
std::vector<pid_t> descendants();

}  // namespace jitinject::recorder
