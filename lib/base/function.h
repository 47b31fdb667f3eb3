// The one record of a function, which lib/runtimes fills in and lib/profile keeps.
#pragma once

#include <optional>
#include <string>

#include "base/interner.h"

namespace jitinject {

// Where code came from. Two kinds stand in a stack but are no code: a marker such as [cut], and
// the frame of a wait that began before the recording. Exports store these numbers.
enum class CodeKind : u8 { kJit, kNative, kKernel, kUnknown, kMarker, kUnseen };

// Whose code it is. The earlier in this list, the closer it is to what the user wrote.
enum class Role : u8 {
  kProgram,
  kInterpreter,  // It runs the program's functions, under one name for them all.
  kLibrary,
  kModule,  // a library that the runtime itself starts the program with, such as node:internal
  // These seven are a runtime's, whether they are native or builtins that it generated.
  kRuntime,    // Calling it is a library call, such as parsing JSON.
  kOperation,  // It does an operation of the language, such as an addition, for its caller.
  kGlue,       // It only leads to another function, or dispatches bytecode.
  kEventLoop,
  kGc,
  kCompiler,
  kProfiling,  // It runs only because JIT support is on.
  kSystem,     // the C library
  kKernel,
  kUnknown,
  kMarker,
};

constexpr std::string_view kAnonymous = "(anonymous)";

// A function as its author thinks of it, however often it was compiled.
struct Function {
  std::string name;
  std::string signature;  // tells overloads apart
  std::string file;       // of its source, or else its program, library or assembly

  // These three tell namesakes apart within one run. An edit or a rebuild changes them.
  u32 line = 0;
  u32 column = 0;
  std::string variant;  // such as a serial number, a hash of the source, or an address

  CodeKind kind = CodeKind::kUnknown;
  Role role = Role::kUnknown;
  bool has_name = true;         // Otherwise it stands for all unnamed code of a file.
  bool is_third_party = false;  // A source map says so, which makes it a library's.
  std::optional<u32> index;     // in its WebAssembly module, if its name says no more than that

  bool is_of_program() const { return role <= Role::kInterpreter; }

  size_t hash() const { return hash_of(name, signature, file, line, column, variant); }
  bool operator==(const Function&) const = default;
};

// One of a JIT's compilers. Code without a tier has an empty name.
struct Tier {
  enum Rank : u8 { kInterpreted, kUnoptimised, kBaseline, kOptimised, kHighest };

  std::string name;
  Rank rank = kOptimised;

  size_t hash() const { return hash_of(name); }
  bool operator==(const Tier&) const = default;
};

}  // namespace jitinject
