// Tells the profiles of other tools by their first bytes, so that a message can say what a file is.
#pragma once

#include <string_view>

#include "base/bytes.h"

namespace jitinject::io {

// Whether a file that begins with `start`, once decompressed, is meant to be a pprof profile.
bool starts_pprof(Bytes start);

// Such as "a pprof profile". Empty if it is of no kind that we know.
std::string_view kind_of_profile(Bytes start);

}  // namespace jitinject::io
