// perf's build-id cache, where it looks for a file before it tries the recorded path:
//   CACHE/PATH/ID/elf         the file
//   CACHE/.build-id/XX/REST   a link to that folder
#pragma once

#include <filesystem>
#include <optional>

#include "base/bytes.h"

namespace jitinject::image {

// $PERF_BUILDID_DIR, or else ~/.debug. Nothing without either.
std::optional<std::filesystem::path> default_cache();

// `image` is an absolute path. Safe against other runs that add to the same cache.
void add_to_cache(const std::filesystem::path& cache, const std::filesystem::path& image,
                  Bytes build_id);
// For a program or library that is now at `file`, unless the cache has that build.
void add_dso_to_cache(const std::filesystem::path& cache,
                      const std::filesystem::path& recorded_path, const std::filesystem::path& file,
                      Bytes build_id);

}  // namespace jitinject::image
