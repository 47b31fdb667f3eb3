// The files that this process reads, so that no output replaces one. File::open() and
// open_untrusted() note each, and nothing is read by another way. Any thread may call these.
#pragma once

#include <optional>
#include <string>

#include "io/file.h"

namespace jitinject::io {

void note_input(const struct stat& status, const std::string& name);

// The name by which this file was first read, if it was.
std::optional<std::string> input_name(FileId id);

}  // namespace jitinject::io
