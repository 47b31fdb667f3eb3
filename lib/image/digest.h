#pragma once

#include <array>

#include "base/bytes.h"

namespace jitinject::image {

using Digest = std::array<u8, 16>;

// Hashes a sequence of parts with XXH3. Where one part ends and the next begins matters.
class Hasher {
 public:
  void add(Bytes part);
  Digest digest() const;

 private:
  std::vector<Digest> parts_;
};

}  // namespace jitinject::image
