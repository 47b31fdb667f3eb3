// How many samples have native or kernel frames without a good name, and why.
#pragma once

#include <map>
#include <string>

#include "base/bytes.h"

namespace jitinject::advice {

// Why a frame's name is absent, or not to be relied on.
enum class Missing : u8 {
  kNothing,
  kFile,
  kRightBuild,
  kVerification,
  kSymbolTable,
  kSymbol,  // The table has none for this address.
  kDwzFile,
  kDebugData,  // The file has some, which cannot be read.
  kKernelSymbols,
  kMapping,
  kCaller,           // The frame is a builtin of V8, whose caller frame pointers may not show.
  kInterpretedName,  // The frame has the name of the interpreter, and not of what that runs.
};

struct NameGap {
  u64 samples = 0;                      // that have such a frame
  u64 own_samples = 0;                  // whose innermost frame is one
  std::map<std::string, u64> culprits;  // files, or interpreters, and their samples
  bool lacks_build_id = false;          // The recording has none for one of the files.
};

struct NameGaps {
  u64 samples = 0;  // with a gap or without
  std::map<Missing, NameGap> by_cause;
};

}  // namespace jitinject::advice
