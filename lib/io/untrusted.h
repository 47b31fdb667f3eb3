// Opens files whose paths come from a recording, or from searching a folder.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>

#include "io/file.h"

namespace jitinject::io {

struct Trust {
  uid_t recording_owner = 0;
  bool force = false;  // accept links and strangers' files in folders that anyone can write to
  bool use_recorded_paths = true;  // look outside the folders that the user named

  Trust for_owner(uid_t owner) const { return {owner, force, use_recorded_paths}; }
};

// Returns nothing if no file is there. Throws Error for one that cannot or should not be read:
// anything but a regular file, and what another user may have planted in a shared folder.
std::optional<File> open_untrusted(const std::filesystem::path& path, const Trust& trust);

// The first bytes of what such a file holds, compressed or not. A look at them does not make it an
// input, so an output may still replace it. Empty if it cannot or should not be read.
Buffer peek_untrusted(const std::filesystem::path& path, const Trust& trust);

}  // namespace jitinject::io
