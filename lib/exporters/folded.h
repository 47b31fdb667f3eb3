#pragma once

#include "io/file.h"
#include "profile/names.h"
#include "profile/profile.h"

namespace jitinject::exporters {

// Writes a line for each stack: its frames, outermost first and joined by ';', a space, and its
// weight. `marks_kinds` ends JIT frames in _[j] and the kernel's in _[k], as flamegraph.pl likes.
void write_folded(const profile::Profile& profile, const profile::CodeNames& code_names,
                  bool marks_kinds, const io::File& file);

}  // namespace jitinject::exporters
