#pragma once

#include <filesystem>

#include "io/file.h"

namespace jitinject::io {

// Makes `to` the same file as `from`, or across file systems a copy. It appears whole, by rename.
void link_or_copy(const std::filesystem::path& from, const std::filesystem::path& to);

// Appends all of a regular file to `to`.
void copy_contents(const File& from, const File& to);

}  // namespace jitinject::io
