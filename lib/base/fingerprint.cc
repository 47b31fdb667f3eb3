#include "base/fingerprint.h"

#include <xxhash.h>

namespace jitinject {

Fingerprint Fingerprint::of(Words words) {
  const XXH128_hash_t hash = XXH3_128bits(words.data(), words.size_bytes());
  return {hash.low64, hash.high64};
}

}  // namespace jitinject
