// Knows runtimes by the files they map, and how each is told to describe its code.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "model/processes.h"

namespace jitinject::jit {

using Patterns = std::array<const char*, 3>;  // as a shell has them; unused ones are null

struct Runtime {
  // What it takes to find the callers of its code.
  enum Callers : u8 {
    kFramePointers,
    kUserStacks,  // It calls through an interpreter, which is mostly built without frame pointers.
    kNoMeans,     // Its code has neither frame pointers nor unwind data.
  };

  std::string_view name;
  Patterns files;       // the program, or a library of its own
  Patterns switches{};  // words of a command that turn its support on
  std::string_view remedy;
  bool has_support = true;
  bool only_interprets = false;       // Without support, its samples are all in the interpreter.
  std::string_view variable{};        // of the environment, which takes a switch to child processes
  std::string_view valued_options{};  // whose value is the next word, with spaces between
  Callers callers = kFramePointers;
  std::string_view frame_pointer_flag{};
  std::string_view write_now{};  // a command that makes a live process write its map; {} is its pid
};

// Null if unknown. Thread names are not used: programs change them.
const Runtime* recognise_runtime(const model::Processes& processes, model::ProcessId process);

// A word of a recorded command that was meant to turn a runtime's support on.
struct Switch {
  std::string word;
  std::string after;  // the script or `--`, if it comes after that, where the runtime ignores it
};
std::optional<Switch> find_switch(const Runtime& runtime, const std::vector<std::string>& command);

// Code that a runtime describes under one name, whichever function it runs.
struct Interpreter {
  std::string_view symbol;
  std::string_view flag;  // that gives each function its own name, if there is one
  std::string_view remedy;
};
const Interpreter* find_interpreter(std::string_view symbol);

}  // namespace jitinject::jit
