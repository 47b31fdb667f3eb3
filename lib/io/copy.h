#pragma once

#include <filesystem>
#include <memory>

#include "io/pending_file.h"

namespace jitinject::io {

// A temporary in `folder` that is the same file as `from`, or across file systems a copy.
std::unique_ptr<TemporaryPath> link_or_copy_into(const std::filesystem::path& from,
                                                 const std::filesystem::path& folder);

// Appends all of a regular file to `to`.
void copy_contents(const File& from, const File& to);

}  // namespace jitinject::io
