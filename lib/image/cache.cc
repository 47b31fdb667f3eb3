#include "image/cache.h"

#include <unistd.h>

#include <cstdlib>

#include "base/error.h"
#include "base/text.h"
#include "io/paths.h"
#include "io/pending_file.h"

namespace jitinject::image {
namespace {

namespace fs = std::filesystem;

fs::path index_entry(const fs::path& cache, const std::string& id) {
  return cache / ".build-id" / id.substr(0, 2) / id.substr(2);
}

// `bring` puts the file into the folder that it is given, under a temporary name.
void add_entry(const fs::path& cache, const fs::path& path, Bytes build_id, const auto& bring) {
  const std::string id = to_hex(build_id);
  const fs::path entry = path.lexically_normal().relative_path() / id;
  io::make_folders(cache / entry);
  bring(cache / entry)->rename_to(cache / entry / "elf");

  const fs::path index = index_entry(cache, id).parent_path();
  io::make_folders(index);
  const io::TemporaryPath link(io::TemporaryPath::name_in(index));
  if (symlink((fs::path("../..") / entry).c_str(), link.path().c_str()) != 0) {
    throw Error::from_errno(index.string(), "create a link");
  }
  link.rename_to(index_entry(cache, id));
}

}  // namespace

std::optional<fs::path> default_cache() {
  if (const char* folder = std::getenv("PERF_BUILDID_DIR"); folder && *folder) return folder;
  if (const char* home = std::getenv("HOME"); home && *home) return fs::path(home) / ".debug";
  return std::nullopt;
}

void add_to_cache(const fs::path& cache, const fs::path& image, Bytes build_id) {
  add_entry(cache, image, build_id,
            [&](const fs::path& folder) { return io::link_or_copy_into(image, folder); });
}

void add_dso_to_cache(const fs::path& cache, const fs::path& recorded_path, const fs::path& file,
                      Bytes build_id) {
  if (build_id.size() < 2 || io::id_at(index_entry(cache, to_hex(build_id)) / "elf")) return;
  // A build may write over its program in place, which would change a hard link too.
  const bool is_of_the_system =
      recorded_path.native().starts_with("/usr/") || recorded_path.native().starts_with("/lib");
  add_entry(cache, recorded_path, build_id, [&](const fs::path& folder) {
    return is_of_the_system ? io::link_or_copy_into(file, folder)
                            : io::copy_into(io::File::open(file), folder);
  });
}

}  // namespace jitinject::image
