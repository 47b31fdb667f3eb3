#pragma once

#include "io/file.h"
#include "profile/names.h"
#include "profile/profile.h"

namespace jitinject::pprof {

// Writes a gzipped protocol buffer.
void write(const profile::Profile& profile, const profile::CodeNames& names, const io::File& file);

}  // namespace jitinject::pprof
