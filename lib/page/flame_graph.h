#pragma once

#include "io/file.h"
#include "profile/names.h"
#include "profile/profile.h"

namespace jitinject::page {

// Writes the page of one profile.
void write_flame_graph(const profile::Profile& profile, const profile::CodeNames& names,
                       const io::File& file);

}  // namespace jitinject::page
