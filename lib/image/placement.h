// Gives each load a place in an image. There is one image for each kind of machine, and in a
// recording they lie one after another in the window.
#pragma once

#include <optional>
#include <vector>

#include "model/code_index.h"

namespace jitinject::image {

// Non-zero for each LoadId that is meant.
using LoadMarks = BigArray<u8>;

// A set's loads that have places of their own, as indexes of its spans, in image order.
struct PlacedSet {
  const model::CodeSet* set = nullptr;
  BigArray<u32> order;
};

struct ImagePlan {
  Target target;
  Range in_window;  // with room for its unwind tables
  std::vector<PlacedSet> sets;
};

// A load of a function that has moved so often that it shares the place of another such load.
struct Alias {
  const model::CodeSet* set = nullptr;
  const model::Span* span = nullptr;
  model::LoadId host = 0;

  model::LoadId load() const { return set->id_of(*span); }
};

class Placement {
 public:
  using Sets = std::span<const model::CodeSet* const>;

  // Every load, unless that would make an image that is mostly wasted space.
  static std::optional<Placement> of_all(Sets sets, const model::Functions& functions);
  // The marked loads. Throws if they do not fit in an image.
  static Placement of_marked(Sets sets, const model::Functions& functions, const LoadMarks& marks);

  const std::vector<ImagePlan>& images() const { return images_; }
  u64 window_size() const { return images_.empty() ? 0 : images_.back().in_window.end; }
  // From the start of the window. 0 if the load has no place.
  u32 offset_of(model::LoadId load) const { return offsets_[load]; }
  size_t image_of(model::LoadId load) const;

  const std::vector<Alias>& aliases() const { return aliases_; }

  // An identical reload shares the place of the first, and an alias its host's. This marks those.
  void mark_originals(LoadMarks& marks) const;

 private:
  struct Reload {
    model::LoadId load;
    model::LoadId original;
  };

  Placement(Sets sets, const model::Functions& functions, const LoadMarks* marks);
  // False if the code would take more than `limit` bytes.
  bool lay_out(u64 max_hole, u64 limit);

  std::vector<ImagePlan> images_;
  std::vector<Reload> reloads_;
  std::vector<Alias> aliases_;
  BigArray<u32> offsets_;
  u64 unwind_room_;
};

std::vector<const model::CodeSet*> sets_of(const model::CodeIndex& index);
LoadMarks all_marked(size_t load_count);

}  // namespace jitinject::image
