#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "dso/search.h"
#include "jit/sources.h"

namespace jitinject::inject {

// Which native files get a build id added to the recording.
enum class NativeBuildIds : u8 { kNone, kSampled, kAll };

struct Options {
  std::string input;
  std::string output;
  jit::SourceOptions sources;
  dso::SearchOptions native_files;

  bool unwind = false;
  bool keep_addresses = false;
  // A zstd level, or 0 for none. If not given, as the input was.
  std::optional<int> compression;
  NativeBuildIds native_build_ids = NativeBuildIds::kNone;

  std::string image;  // beside the output, named by its build id, if empty

  bool keep_old_output = false;
  bool require_own_input = false;
};

}  // namespace jitinject::inject
