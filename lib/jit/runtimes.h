// Knows runtimes by the files they map, and how each is told to describe its code.
#pragma once

#include <array>
#include <span>
#include <string>
#include <vector>

#include "model/processes.h"

namespace jitinject::jit {

using Patterns = std::array<const char*, 3>;  // as a shell has them; unused ones are null

// What `record` puts in the environment.
struct Setting {
  std::string_view variable;
  std::string_view value;
  char separator = 0;  // If the variable is a list. Any other is left as the user has set it.
  // If an older release would refuse to start: the arguments of a run that shows whether it does.
  std::string_view trial{};
  std::string_view trial_value{};  // for that run, if `value` would make it write files
  std::string_view unless{};       // a variable that the user has set
};

// What `record` adds to a command that is the runtime itself. Lists have spaces between.
struct Flag {
  std::string_view words;
  std::string_view after{};      // subcommands that it must follow
  std::string_view not_after{};  // those that run no code
  bool needs_subcommand = false;
  // If an older release would refuse it: the arguments of a run that shows whether it does, with {}
  // for `words`, and what such a release gets in their place.
  std::string_view trial{};
  std::string_view older{};
};

struct Runtime {
  // What it takes to find the callers of its code.
  enum Callers : u8 {
    kFramePointers,
    kUserStacks,  // It calls through an interpreter, which is mostly built without frame pointers.
    kNoMeans,     // Its code has neither frame pointers nor unwind data.
  };

  std::string_view name;
  std::string_view id{};  // for `record --runtimes`, if it can turn the support on
  Patterns files;         // the program, or a library of its own
  Patterns switches{};    // words of a command that turn its support on
  std::string_view remedy;
  bool has_support = true;
  bool only_interprets = false;  // Without support, its samples are all in the interpreter.
  std::string_view program{};    // its usual name on PATH
  std::array<Setting, 2> settings{};
  Flag flag{};
  Patterns writes{};                      // the paths of the files that its support makes it create
  bool writes_in_working_folder = false;  // unless lib/preload keeps it from that
  std::string_view if_silent{};           // why it may have written nothing, though support was on
  // How its support can break a program, and whether a process has then written nothing.
  std::string_view harm{};
  bool harm_comes_first = false;
  std::string_view valued_options{};  // whose value is the next word, with spaces between
  Callers callers = kFramePointers;
  std::string_view frame_pointer_flag{};
  std::string_view write_now{};  // a command that makes a live process write its map; {} is its pid
  std::string_view if_overwritten{};  // a remedy for a dump that it opened twice
  // For a dump that is cut short: a word that the command should have, and the remedy if it has
  // not.
  std::pair<std::string_view, std::string_view> if_cut{};
};

std::span<const Runtime> all_runtimes();
bool is_file_of(const Runtime& runtime, std::string_view path);
bool is_written_by(const Runtime& runtime, const std::string& path);
// By the files that a process has mapped. Null if unknown.
const Runtime* runtime_among(std::span<const std::string> paths);

// Null if unknown. Thread names are not used: programs change them.
const Runtime* recognise_runtime(const model::Processes& processes, model::ProcessId process);

// Whether it is a CPython that can describe its functions. Those are trampolines, which call the
// interpreter, and so are seen in call chains but are hardly ever sampled themselves.
bool may_have_trampolines(const model::Processes& processes, model::ProcessId process);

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
