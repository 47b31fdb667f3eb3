#pragma once

#include "base/bytes.h"
#include "base/word_store.h"

namespace jitinject {

// 128 bits of a sequence's hash. That two of a billion sequences share them has a chance of 10^-21.
struct Fingerprint {
  u64 low = 0;
  u64 high = 0;

  static Fingerprint of_bytes(Bytes bytes);
  static Fingerprint of(Words words) { return of_bytes(array_bytes(words)); }
  auto operator<=>(const Fingerprint&) const = default;
};

// The same in every release, so it can be stored. It is 0 for code that is too short or blank to be
// known by it.
u32 hash_of_code(Bytes code);

}  // namespace jitinject
