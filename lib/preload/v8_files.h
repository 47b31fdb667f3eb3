// V8 puts its dump and a log in the working folder, and NODE_OPTIONS refuses its flags for paths.
#pragma once

#include "preload/text.h"

namespace preload {

// Which of V8's files this process writes only because of our flags.
struct V8Files {
  bool dump = false;
  bool map = false;
  bool log = false;
};
const V8Files& v8_files_of_ours();

inline bool is_v8_log(Text path) {
  return path == "v8.log" || (path.starts_with("isolate-") && path.ends_with("-v8.log"));
}

}  // namespace preload
