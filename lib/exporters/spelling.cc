#include "exporters/spelling.h"

namespace jitinject::exporters {
namespace {

// Gives the frames that follow a stack's root and its `skipped` outermost locations.
class FrameCursor {
 public:
  FrameCursor(const Spelling& spelling, Words key, size_t skipped)
      : spelling_(spelling),
        locations_(key.subspan(1, key.size() - 1 - skipped)),
        marks_(spelling.owners[key.front()].marks) {
    if (key.size() == 1 && spelling.no_frames) frames_ = {&*spelling.no_frames, 1};
  }

  std::optional<u32> next() {
    while (frames_.empty() && !locations_.empty()) {
      frames_ = spelling_.locations[locations_.back()];
      locations_ = locations_.first(locations_.size() - 1);
    }
    if (frames_.empty()) frames_ = std::exchange(marks_, {});
    if (frames_.empty()) return std::nullopt;
    return std::exchange(frames_, frames_.subspan(1)).front();
  }

 private:
  const Spelling& spelling_;
  Words frames_;  // to come next
  Words locations_;
  Words marks_;
};

}  // namespace

void Spelling::spell(Words key, std::vector<u32>& frames) const {
  frames.clear();
  if (const std::optional<u32> root = owners[key.front()].root) frames.push_back(*root);
  FrameCursor cursor(*this, key, 0);
  while (const std::optional<u32> frame = cursor.next()) frames.push_back(*frame);
}

std::strong_ordering Spelling::compare(Words a, Words b) const {
  const Owner& owner_of_a = owners[a.front()];
  const Owner& owner_of_b = owners[b.front()];
  if (owner_of_a.root != owner_of_b.root) return owner_of_a.root <=> owner_of_b.root;
  const size_t shared =
      std::mismatch(a.rbegin(), a.rend() - 1, b.rbegin(), b.rend() - 1).first - a.rbegin();
  FrameCursor in_a(*this, a, shared);
  FrameCursor in_b(*this, b, shared);
  while (true) {
    const std::optional<u32> frame = in_a.next();
    if (const auto order = frame <=> in_b.next(); std::is_neq(order)) return order;
    if (!frame) return owner_of_a.lane <=> owner_of_b.lane;
  }
}

}  // namespace jitinject::exporters
