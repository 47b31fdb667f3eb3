#include "base/sequence_table.h"

#include <xxhash.h>

#include <algorithm>

#include "base/error.h"

namespace jitinject {

Fingerprint Fingerprint::of(Words words) {
  const XXH128_hash_t hash = XXH3_128bits(words.data(), words.size_bytes());
  return {hash.low64, hash.high64};
}

u32 SequenceTable::add(Words words) {
  const auto find_or_add = [&](Words wanted) {
    return index_.find_or_add(Fingerprint::of(wanted).low,
                              [&](u32 id) { return std::ranges::equal(sequences_[id], wanted); });
  };
  while (index_.size() < size()) {
    const u32 id = index_.size();
    invariant(find_or_add(sequences_[id]) == id, "a table's first sequences are distinct");
  }
  const u32 id = find_or_add(words);
  if (id == size()) sequences_.push_back(store_.keep(words));
  return id;
}

}  // namespace jitinject
