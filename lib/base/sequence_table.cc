#include "base/sequence_table.h"

#include <xxhash.h>

#include <algorithm>

namespace jitinject {

u32 SequenceTable::hash(Words words) { return XXH3_64bits(words.data(), words.size_bytes()); }

u32 SequenceTable::add(Words words, u32 its_hash) {
  const size_t mask = slots_.size() - 1;
  size_t at = its_hash & mask;
  for (; slots_[at].id_plus_one; at = (at + 1) & mask) {
    const Slot& slot = slots_[at];
    if (slot.hash == its_hash &&
        std::ranges::equal(Words(words_).subspan(slot.start, slot.size), words))
      return slot.id_plus_one - 1;
  }
  slots_[at] = {its_hash, size() + 1, words_.size(), words.size()};
  words_.insert(words_.end(), words.begin(), words.end());
  starts_.push_back(words_.size());
  if (size() > slots_.size() / 2) grow();
  return size() - 1;
}

u32 SequenceTable::prefetch_words(u32 its_hash) const {
  const Slot& slot = home_of(its_hash);
  if (slot.hash != its_hash || !slot.id_plus_one) return size();
  constexpr size_t kWordsInLine = 16;
  for (size_t at = 0; at < slot.size + kWordsInLine - 1; at += kWordsInLine)
    __builtin_prefetch(words_.data() + std::min<size_t>(slot.start + at, words_.size()));
  return slot.id_plus_one - 1;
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

}  // namespace jitinject
