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

// `record` adds what it learns during the run to the settings, as a word with a prefix of its own.
void add_note(std::string_view prefix, const std::string& text, perfdata::Header& header);
// Empty if there is none.
std::string note_in(const perfdata::Header& header, std::string_view prefix);
// As a shell gives it. A status of 0 needs no note, so that is also the answer if it is not known.
void note_exit_status(u8 status, perfdata::Header& header);
u8 exit_status_in(const perfdata::Header& header);

// Whether a word of perf record's is its option for the size of its buffers.
inline bool sets_buffer_size(const std::string& word) {
  return word.starts_with("-m") || word.starts_with("--mmap-pages");
}

// Without its folder, and without its arguments, which may be secret. Empty if it is not known.
std::string name_of_program(const Recording& recording);

}  // namespace jitinject::recording
