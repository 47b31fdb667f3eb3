#include "model/process.h"

#include <array>

namespace jitinject::model {
namespace {

// The kernel's names for memory that no file on disk backs.
constexpr std::array<std::string_view, 9> kAnonymousPrefixes{
    "//anon", "[anon",  "/memfd:", "/dev/zero",  "/anon_hugepage",
    "/SYSV",  "[heap]", "[stack",  "/dev/ashmem"};

}  // namespace

Mapping::Kind Mapping::kind_of(std::string_view path, Bytes build_id) {
  const std::string_view file_name = path.substr(path.rfind('/') + 1);
  if (as_text(build_id).ends_with(kBuildIdSignature) ||
      (file_name.starts_with("jitted-") && file_name.ends_with(".so"))) {
    return Kind::kJitImage;
  }
  const auto starts_path = [&](std::string_view prefix) { return path.starts_with(prefix); };
  return path.empty() || std::ranges::any_of(kAnonymousPrefixes, starts_path) ? Kind::kAnonymous
                                                                              : Kind::kFile;
}

bool Mapping::repeats(const Mapping& earlier) const {
  return path == earlier.path &&
         range.begin - file_offset == earlier.range.begin - earlier.file_offset;
}

}  // namespace jitinject::model
