#include "base/fingerprint.h"

#define XXH_INLINE_ALL  // A stack is so short that a call into the library counts.
#include <xxhash.h>

#include <algorithm>

namespace jitinject {

Fingerprint Fingerprint::of_bytes(Bytes bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return {hash.low64, hash.high64};
}

u32 hash_of_code(Bytes code) {
  constexpr size_t kShortest = 32;
  constexpr size_t kMostRead = 1024;
  const Bytes front = code.first(std::min(code.size(), kMostRead));
  if (code.size() < kShortest ||
      std::ranges::all_of(front, [](auto byte) { return byte == decltype(byte){}; }))
    return 0;
  return XXH3_64bits_withSeed(front.data(), front.size(), code.size());
}

}  // namespace jitinject
