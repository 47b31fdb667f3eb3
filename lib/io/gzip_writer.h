#pragma once

#include <functional>
#include <string>

#include "io/file.h"

namespace jitinject::io {

// Appends one part of a file's contents to `bytes`, which is empty.
using MakePart = std::function<void(size_t part, std::string& bytes)>;

// Makes and compresses the parts in parallel, and writes them in order as one gzip member.
void write_gzip(const File& file, size_t part_count, const MakePart& make);

}  // namespace jitinject::io
