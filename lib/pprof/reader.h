#pragma once

#include "io/file.h"
#include "profile/draft.h"
#include "profile/profile.h"

namespace jitinject::pprof {

struct Stored {
  profile::Description description;
  profile::Draft draft;
  u64 samples = 0;
};

// Reads an export of any release, compressed or not. Throws Error for another tool's profile.
Stored read(const io::File& file);

// The version of a file that begins with `start`, once decompressed.
u64 version_at_start(Bytes start);

}  // namespace jitinject::pprof
