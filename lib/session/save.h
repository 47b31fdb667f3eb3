#pragma once

#include "io/file.h"
#include "recording/recording.h"

namespace jitinject::session {

// Writes a recording as it is, in file format. Walks that it holds become call chains.
void save(const recording::Recording& recording, const io::File& file);

}  // namespace jitinject::session
