#include "profile/sequence_table.h"

#include <xxhash.h>

#include <algorithm>

namespace jitinject::profile {

u32 SequenceTable::hash(Words words) { return XXH3_64bits(words.data(), words.size_bytes()); }

u32 SequenceTable::add(Words words, u32 its_hash) {
  const size_t mask = slots_.size() - 1;
  size_t at = its_hash & mask;
  for (; slots_[at].id_plus_one; at = (at + 1) & mask) {
    const u32 id = slots_[at].id_plus_one - 1;
    if (slots_[at].hash == its_hash && std::ranges::equal((*this)[id], words)) return id;
  }
  words_.insert(words_.end(), words.begin(), words.end());
  starts_.push_back(words_.size());
  slots_[at] = {its_hash, size()};
  if (size() > slots_.size() / 2) grow();
  return size() - 1;
}

void SequenceTable::grow() {
  const std::vector<Slot> old = std::exchange(slots_, std::vector<Slot>(2 * slots_.size()));
  const size_t mask = slots_.size() - 1;
  for (const Slot& slot : old) {
    if (!slot.id_plus_one) continue;
    size_t at = slot.hash & mask;
    while (slots_[at].id_plus_one) at = (at + 1) & mask;
    slots_[at] = slot;
  }
}

}  // namespace jitinject::profile
