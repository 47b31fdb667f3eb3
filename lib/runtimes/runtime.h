// All that we know of a runtime: how to recognise it, how to make it describe its code, and how to
// read its symbols.
//
// To add a runtime, write NAME.cc in this folder, and define runtimes::NAME::all() there. The build
// finds the file by that definition. luajit.cc is a short example.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/function.h"

namespace jitinject::runtimes {

using Patterns = std::array<const char*, 3>;  // as a shell has them; unused ones are null
constexpr const char* kMap = "*/perf-+([0-9]).map";
constexpr const char* kDump = "*/jit-+([0-9]).dump";

// What `record` puts in the environment.
struct Setting {
  std::string_view variable;
  std::string_view value;
  char separator = 0;  // If the variable is a list. Any other is left as the user has set it.
  // If an older release would refuse to start: the arguments of a run that shows whether it does.
  std::string_view trial{};
  std::string_view trial_value{};  // for that run, if `value` would make it write files
  std::string_view unless{};       // a variable that the user has set
  bool is_only_without_agent = false;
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

// What the file of a compilation's first source line says about a function whose symbol has no
// file.
enum class FirstFile : u8 {
  kIsItsOwn,      // Namesakes in different files are different functions.
  kMayBeInlined,  // It is the function's file only if all compilations agree on it.
  kUnrelated,
};

// A JIT's symbol holds more than a function's name: often a tier, a path, or a serial number.
struct ParsedSymbol {
  Function function;
  Tier tier;
  FirstFile first_file = FirstFile::kIsItsOwn;
};

// Code that a runtime describes under one name, whichever function it runs.
struct Interpreter {
  std::string_view symbol;
  std::string_view flag;  // that gives each function its own name, if there is one
  std::string_view remedy;
};

// How a runtime writes its symbols. docs/hot.md has an example of each.
struct Symbols {
  // Takes a demangled symbol apart. Nothing if it is not in the runtime's form.
  std::optional<ParsedSymbol> (*parse)(std::string_view symbol,
                                       std::string_view first_file) = nullptr;
  bool are_marked = false;           // They start with a mark that no other runtime writes.
  Role other_code = Role::kRuntime;  // of the runtime's code whose symbol `parse` refuses
  std::optional<std::string> (*demangle)(std::string_view symbol) = nullptr;
  // The part of a symbol that is a guest's own name, which C++ or Rust may have mangled. It is
  // demangled before `demangle` is asked.
  std::optional<std::string_view> (*guest_name)(std::string_view symbol) = nullptr;
  // The symbol as it would be if the runtime had run `function`'s source itself.
  std::optional<std::string> (*respell)(std::string_view symbol,
                                        const Function& function) = nullptr;
  bool compiles_once = false;  // So two namesakes with different code are two functions.
  Interpreter interpreter{};
  // These two list how symbols start, with spaces between.
  std::string_view builtin_marks{};  // which tell the user nothing
  std::string_view frameless{};      // of code that may make no frame
};

// What a runtime's frames and threads are for. Each field lists texts with | between them, any of
// which a name must contain. A text that starts with ^ must be at the name's start, and one that
// ends with $ at its end. A runtime that leaves `gc` empty gets the general rules of roles.cc.
struct FrameRules {
  // These say which of its JIT functions are libraries, and not the program.
  std::string_view library_files{};
  std::string_view library_names{};
  std::string_view modules{};  // files or names of the libraries that are its own plumbing

  // Its native code is that of Runtime::files and of these, and in any file that of these
  // namespaces.
  std::string_view files{};
  std::string_view namespaces{};
  // These give its native functions and builtins a Role. The first field that matches wins.
  std::string_view profiling{};
  std::string_view gc{};
  std::string_view compiler{};
  std::string_view event_loop{};
  std::string_view glue{};
  std::string_view operations{};

  // These are names of threads, which the kernel cuts after 15 bytes. They serve a stripped
  // runtime.
  std::string_view gc_threads{};
  std::string_view compiler_threads{};
  std::string_view service_threads{};
  std::string_view launcher{};  // a process whose first thread only waits for the real main thread
};

struct Runtime {
  // What it takes to find the callers of its code.
  enum Callers : u8 {
    kFramePointers,
    kUserStacks,         // Much of its code, such as its interpreter, keeps no frame pointer.
    kTopOfStack,         // Frame pointers give all but the callers of its builtins.
    kInterpreterFrames,  // Frame pointers give all, but only the stack says what is being
                         // interpreted.
    kNoMeans,            // Its code has neither frame pointers nor unwind data.
  };

  // A process that maps several runtimes is said to be the one that is first in this order.
  enum Embedding : u8 { kIsEmbedded, kStandsAlone, kEmbedsOthers };

  std::string_view name;  // Reports and exports store it, so it never changes.
  std::string_view id{};  // for `record --runtimes`, if it can turn the support on
  Patterns files;         // the program, or a library of its own
  Patterns switches{};    // words of a command that turn its support on
  std::string_view remedy;
  bool has_support = true;
  bool only_interprets = false;  // Without support, its samples are all in the interpreter.
  std::string_view program{};    // its usual name on PATH
  std::array<Setting, 3> settings{};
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
  Embedding embedding = kStandsAlone;
  Symbols symbols{};
  FrameRules frames{};

  bool needs_user_stacks() const { return callers != kFramePointers && callers != kNoMeans; }
};

}  // namespace jitinject::runtimes
