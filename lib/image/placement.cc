#include "image/placement.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/limits.h"
#include "base/parallel.h"
#include "base/parallel_sort.h"
#include "image/digest.h"

namespace jitinject::image {
namespace {

using model::CodeSet;
using model::Span;

constexpr u64 kCodeStart = kPageSize;
// A function keeps its alignment to a cache line, which also keeps Arm's Thumb bit.
constexpr u64 kAlignment = 64;
// Neighbours up to this far apart keep their distance, so that calls between them read rightly.
constexpr u64 kMaxHole = 32 * kKiB;
// Gaps are holes in a sparse file, but a copy or an archive has them in full.
constexpr u64 kComfortableSize = 256 * kMiB;

// From the start of one load in the image to the start of the next.
u64 step(const Span& from, const Span& to, u64 max_hole) {
  const u64 gap = to.range.begin - from.range.end;
  if (to.range.begin >= from.range.end && gap <= max_hole) return from.range.size() + gap;
  // Functions that were not neighbours get at least a byte between them. Otherwise a return address
  // at the end of one would be the start of the other.
  return from.range.size() + ((gap - 1) % kAlignment) + 1;
}

Digest fingerprint(const model::Function& function) {
  Hasher hasher;
  for (const Bytes part : {text_bytes(function.name), function.code, function.encoded_lines})
    hasher.add(part);
  return hasher.digest();
}

// For each of `overlapping`, the index of an earlier span with the same address and contents, or
// else its own.
std::vector<u32> find_originals(const CodeSet& set, std::span<const u32> overlapping,
                                const model::Functions& functions) {
  const std::span<const Span> spans = set.index.spans();
  const auto same_start = [&](size_t a, size_t b) {
    return a < overlapping.size() && b < overlapping.size() &&
           spans[overlapping[a]].range.begin == spans[overlapping[b]].range.begin;
  };
  // In the dump's order, since its pages are let go as the reader leaves them.
  BigArray<std::array<u32, 2>> items_and_positions = parallel_select(
      overlapping.size(), [&](size_t i) { return same_start(i, i - 1) || same_start(i, i + 1); },
      [&](size_t i) { return std::array{spans[overlapping[i]].item, static_cast<u32>(i)}; });
  parallel_sort(std::span<std::array<u32, 2>>(items_and_positions), std::less{});
  std::vector<Digest> digests(overlapping.size());
  parallel_blocks(items_and_positions.size(), [&](size_t begin, size_t end) {
    const std::unique_ptr<model::FunctionReader> reader = functions.reader();
    for (size_t i = begin; i < end; ++i) {
      const auto [item, position] = items_and_positions[i];
      digests[position] = fingerprint(reader->read(item));
    }
  });

  std::vector<u32> originals;
  originals.reserve(overlapping.size());
  std::map<std::pair<u64, Digest>, u32> at_this_start;
  for (size_t i = 0; i < overlapping.size(); ++i) {
    if (!same_start(i, i - 1)) at_this_start.clear();
    const std::pair key(spans[overlapping[i]].range.end, digests[i]);
    originals.push_back(at_this_start.emplace(key, overlapping[i]).first->second);
  }
  return originals;
}

u64 size_in_image(const model::Function& function) {
  return function.name.size() + function.code.size() + function.encoded_lines.size() +
         (function.eh_frame.is_shared ? 0 : function.eh_frame.bytes.size());
}

// With a place of its own, a moved function's addresses can be translated back exactly. But a MOVE
// is 64 bytes however large the function, so there is a limit on the copies of each.
std::vector<Alias> find_aliases(Placement::Sets sets, const model::Functions& functions,
                                const LoadMarks* marks) {
  struct Copies {
    u64 size = 0;
    u64 count = 0;
    model::LoadId last = 0;
  };
  // A load at the top of the address space is cut short, and cannot stand for the others.
  std::map<std::tuple<model::FunctionId, u64, Target>, Copies> copies_of;
  std::vector<Alias> aliases;
  const std::unique_ptr<model::FunctionReader> reader = functions.reader();
  for (const CodeSet* set : functions.has_moves() ? sets : Placement::Sets{}) {
    for (const Span& span : set->index.spans()) {
      const model::FunctionId origin = reader->origin_of(span.item);
      if (origin == span.item || (marks && !(*marks)[set->id_of(span)])) continue;
      Copies& copies = copies_of[{origin, span.range.size(), set->target}];
      if (copies.count == 0) copies.size = size_in_image(reader->read(origin));
      if (copies.count == 0 || (copies.count + 1) * copies.size <= limits::kCopiesOfMovedFunction) {
        copies = {copies.size, copies.count + 1, set->id_of(span)};
      } else {
        aliases.push_back({set, &span, copies.last});
      }
    }
  }
  std::ranges::sort(aliases, {}, &Alias::load);
  return aliases;
}

}  // namespace

Placement::Placement(Sets sets, const model::Functions& functions, const LoadMarks* marks)
    : aliases_(find_aliases(sets, functions, marks)),
      unwind_room_(kPageSize + (4 * functions.unwind_bytes())) {
  std::vector<PlacedSet> placed(sets.size());
  std::vector<std::vector<Reload>> reloads(sets.size());
  parallel_for(sets.size(), [&](size_t number) {
    const CodeSet& set = *sets[number];
    const std::span<const Span> spans = set.index.spans();
    const auto select = [&](bool alone) {
      return parallel_select(
          spans.size(),
          [&](size_t i) {
            return (!marks || (*marks)[set.first_load + i]) &&
                   set.index.overlaps_no_other(i) == alone &&
                   !std::ranges::binary_search(aliases_, set.id_of(spans[i]), {}, &Alias::load);
          },
          [](size_t i) { return static_cast<u32>(i); });
    };
    const BigArray<u32> alone = select(true);
    const BigArray<u32> overlapping = select(false);

    std::vector<u32> distinct;
    const std::vector<u32> originals = find_originals(set, overlapping, functions);
    for (size_t i = 0; i < overlapping.size(); ++i) {
      if (originals[i] == overlapping[i]) {
        distinct.push_back(overlapping[i]);
      } else {
        reloads[number].push_back({set.first_load + overlapping[i], set.first_load + originals[i]});
      }
    }
    // Where addresses were reused, the dump's order brings together what was live together.
    parallel_sort(std::span(distinct), [&](u32 a, u32 b) { return spans[a].item < spans[b].item; });
    placed[number] = {&set, BigArray<u32>(alone.size() + distinct.size())};
    std::ranges::copy(distinct, std::ranges::copy(alone, placed[number].order.begin()).out);
  });

  std::map<Target, ImagePlan> by_target;
  size_t load_count = 0;
  for (size_t number = 0; number < sets.size(); ++number) {
    const CodeSet& set = *sets[number];
    load_count = std::max(load_count, set.first_load + set.index.spans().size());
    reloads_.insert(reloads_.end(), reloads[number].begin(), reloads[number].end());
    if (placed[number].order.empty()) continue;
    by_target[set.target].target = set.target;
    by_target[set.target].sets.push_back(std::move(placed[number]));
  }
  for (auto& [target, image] : by_target) images_.push_back(std::move(image));
  offsets_ = BigArray<u32>(load_count);
}

bool Placement::lay_out(u64 max_hole, u64 limit) {
  // Each place is the one before plus a step, so blocks can be measured apart and then stacked.
  struct Block {
    const PlacedSet* placed;
    Range positions;
    u64 start = 0;

    model::LoadId load(size_t position) const {
      return placed->set->first_load + placed->order[position];
    }
    const Span& span(size_t position) const {
      return placed->set->index.spans()[placed->order[position]];
    }
    u64 step_to(size_t position, u64 hole) const {
      return position == 0 ? span(0).range.begin % kAlignment
                           : step(span(position - 1), span(position), hole);
    }
  };
  std::vector<Block> blocks;
  for (const ImagePlan& image : images_) {
    for (const PlacedSet& placed : image.sets) {
      for (size_t first = 0; first < placed.order.size(); first += kBlockSize) {
        blocks.push_back({&placed, {first, std::min(placed.order.size(), first + kBlockSize)}});
      }
    }
  }
  std::vector<u64> lengths(blocks.size());
  parallel_for(blocks.size(), [&](size_t index) {
    const Block& block = blocks[index];
    u64 length = 0;
    for (size_t i = block.positions.begin; i < block.positions.end; ++i) {
      length += block.step_to(i, max_hole);
      offsets_[block.load(i)] = length;
    }
    lengths[index] = length;
  });

  u64 end = 0;
  size_t next = 0;
  for (ImagePlan& image : images_) {
    image.in_window.begin = end;
    end += kCodeStart;
    for (const PlacedSet& placed : image.sets) {
      for (; next < blocks.size() && blocks[next].placed == &placed; ++next) {
        blocks[next].start = std::exchange(end, end + lengths[next]);
      }
      end = align_up(end + blocks[next - 1].span(placed.order.size() - 1).range.size() + 1,
                     kAlignment);
    }
    if (end > limit) return false;
    end = image.in_window.end = align_up(end + unwind_room_, 64 * kKiB);
  }

  parallel_for(blocks.size(), [&](size_t index) {
    const Block& block = blocks[index];
    for (size_t i = block.positions.begin; i < block.positions.end; ++i)
      offsets_[block.load(i)] += block.start;
  });
  for (const auto& [load, original] : reloads_) offsets_[load] = offsets_[original];
  for (const Alias& alias : aliases_) offsets_[alias.load()] = offsets_[alias.host];
  return true;
}

std::optional<Placement> Placement::of_all(Sets sets, const model::Functions& functions) {
  Placement placement(sets, functions, nullptr);
  return placement.lay_out(kMaxHole, kComfortableSize) ? std::optional(std::move(placement))
                                                       : std::nullopt;
}

Placement Placement::of_marked(Sets sets, const model::Functions& functions,
                               const LoadMarks& marks) {
  Placement placement(sets, functions, &marks);
  if (!placement.lay_out(kMaxHole, kComfortableSize) &&
      !placement.lay_out(kAlignment, limits::kImageCodeSize)) {
    throw Error("the image", fmt::format("its code would pass the limit of {} MiB",
                                         limits::kImageCodeSize / kMiB));
  }
  return placement;
}

size_t Placement::image_of(model::LoadId load) const {
  const auto holds = [&](const ImagePlan& image) {
    return image.in_window.contains(offsets_[load]);
  };
  return std::ranges::find_if(images_, holds) - images_.begin();
}

void Placement::mark_originals(LoadMarks& marks) const {
  for (const Alias& alias : aliases_) marks[alias.host] |= marks[alias.load()];
  for (const auto& [load, original] : reloads_) marks[original] |= marks[load];
}

std::vector<const CodeSet*> sets_of(const model::CodeIndex& index) {
  std::vector<const CodeSet*> sets;
  for (const CodeSet& set : index.sets()) sets.push_back(&set);
  return sets;
}

LoadMarks all_marked(size_t load_count) {
  LoadMarks marks(load_count);
  std::ranges::fill(marks, 1);
  return marks;
}

}  // namespace jitinject::image
