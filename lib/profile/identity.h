// A JIT's symbol holds more than a function's name: its tier, its path, a serial number. These
// rules take it apart. docs/hot.md has an example of each.
#pragma once

#include "profile/profile.h"

namespace jitinject::profile {

// A function as its author thinks of it, however often it was compiled.
struct Identity {
  CodeKind kind = CodeKind::kOther;
  std::string name;
  std::string signature;  // tells overloads apart
  std::string file;       // of its source, or else its program, library or assembly

  // These tell namesakes apart within one run. An edit or a rebuild changes them.
  u32 line = 0;
  u32 column = 0;
  std::string variant;

  size_t hash() const { return hash_of(name, signature, file, line, column, variant); }
  bool operator==(const Identity&) const = default;
};

struct Symbol {
  Identity identity;
  std::string tier;
  // What the file of its code's first source line is good for, if the symbol names no file.
  enum LineFile : u8 { kTellsApart, kInforms, kUseless } line_file = kTellsApart;
};

// One that fits no rule keeps its name.
Symbol parse_jit_symbol(const Function& function);

}  // namespace jitinject::profile
