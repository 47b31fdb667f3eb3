// What a recording's command line says about the run.
//
// `jitinject record` starts the program itself. It gives perf a workload that only waits, and whose
// arguments describe the run: "-- /bin/sh -c SCRIPT jitinject-record SETTING... -- COMMAND...".
#pragma once

#include <string>
#include <string_view>

#include "recording/recording.h"

namespace jitinject::recording {

constexpr std::string_view kSentinelName = "jitinject-record";

bool is_made_by_record(const perfdata::Header& header);

// Whether a word of perf record's is its option for the size of its buffers.
inline bool sets_buffer_size(const std::string& word) {
  return word.starts_with("-m") || word.starts_with("--mmap-pages");
}

// Without its folder, and without its arguments, which may be secret. Empty if it is not known.
std::string name_of_program(const Recording& recording);

}  // namespace jitinject::recording
