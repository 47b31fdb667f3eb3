#pragma once

#include "io/file.h"
#include "profile/profile.h"

namespace jitinject::exporters {

// Whether a file that begins with `start`, once decompressed, is meant to be a pprof profile.
bool starts_pprof(Bytes start);

// Reads what write_pprof() wrote, compressed or not, but for the labels of --label. Throws Error.
profile::Profile read_pprof(const io::File& file);

}  // namespace jitinject::exporters
