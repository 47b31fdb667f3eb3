#include "inject/answer_cache.h"

namespace jitinject::inject {

void CallerCache::put(const Entry& entry) {
  if (entry.address == 0) return;
  const auto slot = [&](u64 address) -> Entry& {
    return entries_[view().slot(address) - entries_.data()];
  };
  // Each probe past the first is a mispredicted branch, so the table is kept sparse.
  if (2 * count_ >= entries_.size()) {
    for (const Entry& old : std::exchange(entries_, BigArray<Entry>(4 * entries_.size()))) {
      if (old.address) slot(old.address) = old;
    }
  }
  count_ += std::exchange(slot(entry.address), entry).address == 0 ? 1 : 0;
}

}  // namespace jitinject::inject
