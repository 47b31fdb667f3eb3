// What a file holds, whether it is compressed or not.
#pragma once

#include <string>

#include "io/file.h"

namespace jitinject::io {

// The first few bytes, which are still there to be read afterwards. It waits for a pipe's writer.
// Empty for what cannot be read twice, such as a terminal.
Buffer peek_plain(const File& file);

// All that is left to read. Throws if that is over `limit` bytes.
std::string read_plain(const File& file, u64 limit);

}  // namespace jitinject::io
