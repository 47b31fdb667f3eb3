#include "exporters/frame_table.h"

namespace jitinject::exporters {
namespace {

// Gives the frames that follow a stack's root and its `skipped` outermost locations.
class FrameCursor {
 public:
  FrameCursor(const FrameTable& table, profile::StackKey key, size_t skipped)
      : table_(table),
        locations_(key.words.subspan(1, key.words.size() - 1 - skipped)),
        marks_(table.owners[key.owner()].marks) {
    if (key.locations().empty() && table.no_frames) frames_ = {&*table.no_frames, 1};
  }

  std::optional<u32> next() {
    while (frames_.empty() && !locations_.empty()) {
      frames_ = table_.locations[locations_.back()];
      locations_ = locations_.first(locations_.size() - 1);
    }
    if (frames_.empty()) frames_ = std::exchange(marks_, {});
    if (frames_.empty()) return std::nullopt;
    return std::exchange(frames_, frames_.subspan(1)).front();
  }

 private:
  const FrameTable& table_;
  Words frames_;  // to come next
  Words locations_;
  Words marks_;
};

}  // namespace

void FrameTable::expand(profile::StackKey key, std::vector<u32>& frames) const {
  frames.clear();
  if (const std::optional<u32> root = owners[key.owner()].root) frames.push_back(*root);
  FrameCursor cursor(*this, key, 0);
  while (const std::optional<u32> frame = cursor.next()) frames.push_back(*frame);
}

std::strong_ordering FrameTable::compare(profile::StackKey a, profile::StackKey b) const {
  const Owner& owner_of_a = owners[a.owner()];
  const Owner& owner_of_b = owners[b.owner()];
  if (owner_of_a.root != owner_of_b.root) return owner_of_a.root <=> owner_of_b.root;
  const size_t shared =
      std::mismatch(a.words.rbegin(), a.words.rend() - 1, b.words.rbegin(), b.words.rend() - 1)
          .first -
      a.words.rbegin();
  FrameCursor in_a(*this, a, shared);
  FrameCursor in_b(*this, b, shared);
  while (true) {
    const std::optional<u32> frame = in_a.next();
    if (const auto order = frame <=> in_b.next(); std::is_neq(order)) return order;
    if (!frame) return owner_of_a.lane <=> owner_of_b.lane;
  }
}

}  // namespace jitinject::exporters
