#pragma once

#include "perfdata/input.h"

namespace jitinject::perfdata {

// Fills in the header, segments and damage of `input` from a file in file or pipe format.
void read_header(const std::shared_ptr<const io::File>& file, Input& input);

}  // namespace jitinject::perfdata
