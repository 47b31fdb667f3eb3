// The one record of a function, which lib/runtimes fills in and lib/profile keeps.
#pragma once

#include <string>

#include "base/interner.h"

namespace jitinject {

// Where code came from. A marker, such as [cut], stands in a stack but is no code. Exports store
// these numbers.
enum class CodeKind : u8 { kJit, kNative, kKernel, kUnknown, kMarker };

// Whose code it is. The earlier in this list, the closer it is to what the user wrote.
enum class Cause : u8 {
  kProgram,
  kInterpreter,  // It runs the program's functions, under one name for them all.
  kBuiltin,      // A runtime generated it for itself.
  kNative,
  kKernel,
  kUnknown,
  kMarker,
};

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
  Cause cause = Cause::kUnknown;
  bool has_name = true;  // Otherwise it stands for all unnamed code of a file.

  bool is_of_program() const { return cause <= Cause::kInterpreter; }
  // Of two frames, the one with the lower distance is more surely the program's own.
  u8 distance_from_program() const { return (2 * static_cast<u8>(cause)) + !has_name; }

  size_t hash() const { return hash_of(name, signature, file, line, column, variant); }
  bool operator==(const Function&) const = default;
};

// One of a JIT's compilers. Code without a tier has an empty name.
struct Tier {
  enum Rank : u8 { kUnoptimised, kBaseline, kOptimised, kHighest };

  std::string name;
  Rank rank = kOptimised;

  size_t hash() const { return hash_of(name); }
  bool operator==(const Tier&) const = default;
};

}  // namespace jitinject
