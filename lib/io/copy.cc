#include "io/copy.h"

#include <unistd.h>

#include "io/destination.h"

namespace jitinject::io {

void link_or_copy(const std::filesystem::path& from, const std::filesystem::path& to) {
  if (const TemporaryPath temporary(TemporaryPath::name_in(folder_of(to)));
      link(from.c_str(), temporary.path().c_str()) == 0) {
    temporary.rename_to(to);
    return;
  }
  const PendingFile copy(folder_of(to), to);
  copy_contents(File::open(from), copy.file());
  copy.publish(to);
}

void copy_contents(const File& from, const File& to) {
  for (u64 offset = 0; offset < from.size(); offset += kMiB)
    to.write(from.read_up_to(offset, kMiB));
}

}  // namespace jitinject::io
