#pragma once

#include <xxhash.h>

#include <array>

#include "base/bytes.h"

namespace jitinject::image {

using Digest = std::array<u8, 16>;

// Hashes a sequence of parts with XXH3. Where one part ends and the next begins matters.
class Hasher {
 public:
  void add(Bytes part) { parts_.push_back(hash(part)); }
  Digest digest() const { return hash(array_bytes(parts_)); }

 private:
  static Digest hash(Bytes bytes) {
    return std::bit_cast<Digest>(XXH3_128bits(bytes.data(), bytes.size()));
  }

  std::vector<Digest> parts_;
};

}  // namespace jitinject::image
