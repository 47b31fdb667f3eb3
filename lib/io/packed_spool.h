#pragma once

#include <string>

#include "base/range.h"
#include "io/spool.h"

namespace jitinject::io {

// A spool of blocks that are compressed one by one, and read back in any order.
class PackedSpool {
 public:
  explicit PackedSpool(std::string name) : spool_(std::move(name)) {}

  // The slow half of adding a block, which any thread may do.
  static Buffer pack(Bytes block);
  Range append(Bytes packed);
  // Any thread may call it, while none appends.
  Buffer unpack(Range place) const;

 private:
  Spool spool_;
};

}  // namespace jitinject::io
