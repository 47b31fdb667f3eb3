// Knows runtimes by the files they map, and how each is told to describe its code.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "model/processes.h"

namespace jitinject::jit {

struct Runtime {
  std::string_view name;
  std::array<const char*, 3> files;  // patterns for the program, or a library of its own
  std::string_view flag;             // if a command-line flag turns the support on
  std::string_view remedy;
};

// Null if unknown. Thread names are not used: programs change them.
const Runtime* recognise_runtime(const model::Processes& processes, model::ProcessId process);

// A sentence and a space if the recorded command has the flag where the runtime does not see it.
std::string misplaced_flag(const Runtime& runtime, const std::vector<std::string>& command_line);

}  // namespace jitinject::jit
