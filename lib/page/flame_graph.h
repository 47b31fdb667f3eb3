#pragma once

#include "io/file.h"
#include "profile/excerpt.h"
#include "profile/names.h"
#include "profile/profile.h"

namespace jitinject::page {

// Writes the page of one profile.
// The page has no source text unless there is a `read_source`.
void write_flame_graph(const profile::Profile& profile, const profile::CodeNames& names,
                       const profile::ReadSource& read_source, const io::File& file);

}  // namespace jitinject::page
