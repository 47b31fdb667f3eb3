// With addresses kept, perf replays our maps in time order, and the newest one at an address wins.
// A use's map goes in right before the first sample that needs it. So it covers nothing that is
// still needed, keeps perf's rounds valid, and comes again after each mapping that buries it.
#include "inject/edits.h"

namespace jitinject::inject {
namespace {

// Uses that one map serves.
struct Run {
  UseKey key;
  Use use;  // with the addresses of all, and the earliest sample
  u64 bias = 0;

  // A neighbour can share the map if it keeps its distance in the image, and is already there when
  // the map is made.
  bool can_take(const Run& next) const {
    return key.pid == next.key.pid && key.process == next.key.process &&
           key.mapping == next.key.mapping && use.mapping_piece == next.use.mapping_piece &&
           bias == next.bias &&
           std::max(use.valid_from, next.use.valid_from) <= std::min(use.time, next.use.time);
  }

  void take(const Run& next) {
    Use joined = next.use.precedes(use) ? next.use : use;
    joined.addresses = {use.addresses.begin, std::max(use.addresses.end, next.use.addresses.end)};
    joined.offset = use.offset;
    joined.valid_from = std::max(use.valid_from, next.use.valid_from);
    use = joined;
  }
};

}  // namespace

void EditList::add_load_map(u64 position, perfdata::SampleId id, Range addresses,
                            model::LoadId load, u64 offset) {
  const size_t image = placement_.image_of(load);
  const u64 start = placement_.offset_of(load) - placement_.images()[image].in_window.begin;
  add_map(position, id, addresses, image, start + offset);
}

void EditList::map_uses(const Uses& uses) {
  erase_at_execs();
  std::vector<Run> runs;
  u64 reached = 0;  // by this process's runs before the last
  for (const auto& [key, use] : uses) {
    const Run run{key, use, placement_.offset_of(key.load) + use.offset - use.addresses.begin};
    // The hole between two uses must hold no other.
    if (!runs.empty() && runs.back().can_take(run) && reached <= runs.back().use.addresses.end) {
      runs.back().take(run);
      continue;
    }
    const bool same_process = !runs.empty() && runs.back().key.process == key.process;
    reached = same_process ? std::max(reached, runs.back().use.addresses.end) : 0;
    runs.push_back(run);
  }
  for (const auto& [key, use, bias] : runs)
    add_load_map(use.position, use.id, use.addresses, key.load, use.offset);
}

// perf keeps a process's maps across an exec, so cover ours with a mapping that has no symbols.
void EditList::erase_at_execs() {
  const std::vector<Range> extents = code_extents();
  for (const model::Process& process : recording_.processes().all()) {
    if (!process.before_exec || !process.sampled) continue;
    const Range stale = extents[*process.before_exec];
    if (stale.empty()) continue;
    const model::InsertionPoint& anchor = process.birth;
    const perfdata::MmapRecord map{.pid = process.pid,
                                   .tid = process.pid,
                                   .range = stale,
                                   .path = "//anon",
                                   .build_id = {},
                                   .executable = false};
    edits_.push_back({{anchor.position, anchor.position}, {}});
    perfdata::append_mmap(edits_.back().added, recording_.decoder(), map, anchor.recorded_time);
  }
}

}  // namespace jitinject::inject
