#pragma once

#include <algorithm>

#include "base/bytes.h"
#include "base/prefetch.h"

namespace jitinject {

// Walking from record to record is a chain of cache misses, each of which must end before the next
// is known. This starts them early.
class ReadAhead {
 public:
  explicit ReadAhead(Bytes bytes) : bytes_(bytes) {}

  // The walk is at a record of this offset and size.
  void passed(size_t offset, size_t size) {
    constexpr size_t kLine = 64;
    constexpr size_t kDistance = 2 * kKiB;
    if (size > 2 * kKiB) {
      // Fetching all of large records would be waste, and they tend to be alike in size.
      fetch_soon(bytes_.data() + std::min(offset + (4 * size), bytes_.size()));
      return;
    }
    const size_t end = std::min(offset + kDistance, bytes_.size());
    for (fetched_ = std::max(fetched_, offset); fetched_ < end; fetched_ += kLine) {
      fetch_soon(bytes_.data() + fetched_);
    }
  }

 private:
  Bytes bytes_;
  size_t fetched_ = 0;
};

}  // namespace jitinject
