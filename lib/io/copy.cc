#include "io/copy.h"

#include <unistd.h>

namespace jitinject::io {

std::unique_ptr<TemporaryPath> link_or_copy_into(const std::filesystem::path& from,
                                                 const std::filesystem::path& folder) {
  auto temporary = std::make_unique<TemporaryPath>(TemporaryPath::name_in(folder));
  if (link(from.c_str(), temporary->path().c_str()) == 0) return temporary;
  File copy = temporary->create(folder / from.filename(), kPrivateMode);
  copy_contents(File::open(from), copy);
  copy.close();
  return temporary;
}

void copy_contents(const File& from, const File& to) {
  for (u64 offset = 0; offset < from.size(); offset += kMiB)
    to.write(from.read_up_to(offset, kMiB));
}

}  // namespace jitinject::io
