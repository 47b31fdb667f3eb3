#pragma once

#include <string>

#include "debuginfo/provider.h"
#include "image/placement.h"
#include "io/file.h"

namespace jitinject::image {

// 20 bytes, since some readers take 16 for a GUID.
using BuildId = std::array<u8, 20>;

struct WrittenImage {
  BuildId build_id{};
  u64 mapped_size = 0;  // from offset 0 to the end of the unwind tables, in whole pages
  u64 functions = 0;
};

// Writes the marked functions of one image to an empty file. `window` is where the first image of
// `placement` is mapped, or 0 if no address is moved.
WrittenImage write_image(const io::File& file, const Placement& placement, const ImagePlan& plan,
                         const LoadMarks& marks, const debuginfo::Provider& functions, u64 window);

// Flame graph tools know JIT frames by this prefix. The id keeps one run from replacing another's.
std::string default_name(const BuildId& build_id);

}  // namespace jitinject::image
