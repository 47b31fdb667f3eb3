// Finds runtimes by their files and by the words of a command.
#pragma once

#include <vector>

#include "runtimes/runtime.h"

namespace jitinject::runtimes {

// What each file of this folder defines. The build generates it: see list.cmake.
std::vector<std::span<const Runtime>> by_file();

// In the order of Runtime::Embedding. A runtime has several rows if its releases differ.
std::span<const Runtime> all();
// Null if no runtime has this name.
const Runtime* find(std::string_view name);

bool is_file_of(const Runtime& runtime, std::string_view path);
bool is_written_by(const Runtime& runtime, const std::string& path);
// By the files that a process has mapped. Null if unknown.
const Runtime* runtime_among(std::span<const std::string> paths);

// A word of a recorded command that was meant to turn a runtime's support on.
struct Switch {
  std::string word;
  std::string after;  // the script or `--`, if it comes after that, where the runtime ignores it
};
std::optional<Switch> find_switch(const Runtime& runtime, const std::vector<std::string>& command);

}  // namespace jitinject::runtimes
