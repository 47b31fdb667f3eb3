#pragma once

#include "io/file.h"
#include "profile/names.h"
#include "profile/profile.h"

namespace jitinject::exporters {

// The profile has a timeline. Returns a sentence on the stacks that had to be cut, or an empty
// text.
std::string write_sysprof(const profile::Profile& profile, const profile::CodeNames& code_names,
                          const io::File& file);

}  // namespace jitinject::exporters
