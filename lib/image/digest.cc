#include "image/digest.h"

#include <xxhash.h>

namespace jitinject::image {
namespace {

Digest hash(const void* data, size_t size) {
  return std::bit_cast<Digest>(XXH3_128bits(data, size));
}

}  // namespace

void Hasher::add(Bytes part) { parts_.push_back(hash(part.data(), part.size())); }

Digest Hasher::digest() const { return hash(parts_.data(), parts_.size() * sizeof(Digest)); }

}  // namespace jitinject::image
