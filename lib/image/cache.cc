#include "image/cache.h"

#include <unistd.h>

#include <cstdlib>

#include "base/error.h"
#include "base/text.h"
#include "io/pending_file.h"

namespace jitinject::image {
namespace {

namespace fs = std::filesystem;

void make_folders(const fs::path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) throw Error(folder.string(), "cannot create: " + error.message());
}

}  // namespace

std::optional<fs::path> default_cache() {
  if (const char* folder = std::getenv("PERF_BUILDID_DIR"); folder && *folder) return folder;
  if (const char* home = std::getenv("HOME"); home && *home) return fs::path(home) / ".debug";
  return std::nullopt;
}

void add_to_cache(const fs::path& cache, const fs::path& image, Bytes build_id) {
  const std::string id = to_hex(build_id);
  const fs::path entry = image.relative_path() / id;
  make_folders(cache / entry);
  io::link_or_copy_into(image, cache / entry)->rename_to(cache / entry / "elf");

  const fs::path index = cache / ".build-id" / id.substr(0, 2);
  make_folders(index);
  const io::TemporaryPath link(io::TemporaryPath::name_in(index));
  if (symlink((fs::path("../..") / entry).c_str(), link.path().c_str()) != 0) {
    throw Error::from_errno(index.string(), "create a link");
  }
  link.rename_to(index / id.substr(2));
}

}  // namespace jitinject::image
