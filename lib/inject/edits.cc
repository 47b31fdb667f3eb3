#include "inject/edits.h"

#include <numeric>
#include <set>

namespace jitinject::inject {
namespace {

// Sampled ranges that one MMAP2 record can cover.
struct SharedMmap {
  SampledRangeKey key;
  SampledRange sampled;  // with the addresses of all, and the earliest sample
  u64 bias = 0;

  // The next range must be as far away in the image as in the process, and be loaded by the time
  // of the first sample of either.
  bool can_take(const SharedMmap& next) const {
    return key.pid == next.key.pid && key.process == next.key.process &&
           key.mapping == next.key.mapping && sampled.mapping_piece == next.sampled.mapping_piece &&
           bias == next.bias &&
           std::max(sampled.valid_from, next.sampled.valid_from) <=
               std::min(sampled.time, next.sampled.time);
  }

  void take(const SharedMmap& next) {
    SampledRange joined = next.sampled.precedes(sampled) ? next.sampled : sampled;
    joined.addresses = {sampled.addresses.begin,
                        std::max(sampled.addresses.end, next.sampled.addresses.end)};
    joined.offset = sampled.offset;
    joined.valid_from = std::max(sampled.valid_from, next.sampled.valid_from);
    sampled = joined;
  }
};

// Finds where a record of a given time can go and keep the promise of FINISHED_ROUND: before the
// first record, in the file's order, whose time is the same or later.
class PositionFinder {
 public:
  explicit PositionFinder(const recording::Recording& recording) : recording_(recording) {
    for (const recording::Chunk& chunk : recording.scan().chunks) {
      latest_by_chunk_.push_back(
          std::max(chunk.latest_time, latest_by_chunk_.empty() ? 0 : latest_by_chunk_.back()));
    }
  }

  // Quickest if times ascend.
  u64 position_for(u64 time) {
    const size_t chunk =
        std::ranges::lower_bound(latest_by_chunk_, time) - latest_by_chunk_.begin();
    if (chunk == latest_by_chunk_.size()) return recording_.scan().size();
    if (chunk != loaded_chunk_) load(chunk);
    const auto found =
        std::ranges::lower_bound(records_, time, {}, &model::InsertionPoint::recorded_time);
    return found == records_.end() ? recording_.scan().chunks[chunk].positions.end
                                   : found->position;
  }

 private:
  void load(size_t index) {
    const recording::Chunk& chunk = recording_.scan().chunks[index];
    loaded_chunk_ = index;
    records_.clear();
    perfdata::for_each_record(recording_.read(chunk, buffer_), [&](const perfdata::Record& record,
                                                                   size_t at) {
      const perfdata::EventLayout* layout =
          record.is_from_kernel() ? recording_.decoder().layout_of(record) : nullptr;
      const u64 time = layout ? perfdata::Decoder::sample_id_of(record, *layout).time : 0;
      if (time <= chunk.latest_time && (records_.empty() || time > records_.back().recorded_time)) {
        records_.push_back({chunk.positions.begin + at, time});
      }
    });
  }

  const recording::Recording& recording_;
  std::vector<u64> latest_by_chunk_;
  size_t loaded_chunk_ = SIZE_MAX;
  std::vector<model::InsertionPoint> records_;  // of that chunk, each later than all before it
  Buffer buffer_;
};

struct LoadRun {
  model::ProcessId process;
  const model::Span* first;
  model::LoadId load;
  Range addresses;
  u64 time;
};

// Finds the loads of a lifetime in a set that may hold those of many.
class LoadsByTime {
 public:
  explicit LoadsByTime(const model::CodeSet& set)
      : spans_(set.index.spans()), order_(spans_.size()) {
    std::iota(order_.begin(), order_.end(), 0);
    std::ranges::sort(order_, {}, [&](u32 index) { return spans_[index].time; });
  }

  // As indexes of the set's spans, ascending. A load whose time is not known is in every lifetime.
  std::vector<u32> within(Range lifetime) const {
    const auto from = [&](u64 time) {
      return std::ranges::lower_bound(order_, std::max<u64>(time, 1), {},
                                      [&](u32 index) { return spans_[index].time; });
    };
    std::vector<u32> indexes(order_.begin(), from(0));
    indexes.insert(indexes.end(), from(lifetime.begin), from(lifetime.end));
    std::ranges::sort(indexes);
    return indexes;
  }

 private:
  std::span<const model::Span> spans_;
  std::vector<u32> order_;
};

// Loads that follow one another closely, in the process and in the image, share a map.
void add_runs(model::ProcessId process, const model::CodeSet& set, std::span<const u32> indexes,
              const image::Placement& placement, std::vector<LoadRun>& runs) {
  constexpr u64 kMaxPadding = 64;
  const std::span<const model::Span> spans = set.index.spans();
  std::optional<u32> last;
  for (const u32 i : indexes) {
    const model::LoadId load = set.first_load + i;
    const bool continues = std::exchange(last, i) == i - 1 && set.index.overlaps_no_other(i) &&
                           set.index.overlaps_no_other(i - 1) &&
                           spans[i].range.begin - spans[i - 1].range.end <= kMaxPadding &&
                           spans[i].time >= runs.back().time &&
                           placement.offset_of(load) - placement.offset_of(load - 1) ==
                               spans[i].range.begin - spans[i - 1].range.begin;
    if (continues) {
      runs.back().addresses.end = spans[i].range.end;
    } else {
      runs.push_back({process, &spans[i], load, spans[i].range, spans[i].time});
    }
  }
}

}  // namespace

// perf forgets a process's maps at its FORK, even at one that --tail-synthesize puts last.
std::vector<model::InsertionPoint> EditList::insertion_points_of(model::ProcessId id) const {
  const model::Process& process = recording_.processes()[id];
  std::vector<model::InsertionPoint> births = recording_.processes().births_of(id);
  if (process.forked_from || process.before_exec) return births;
  const u64 preamble_end = recording_.scan().preamble_end;
  std::vector<model::InsertionPoint> anchors{{preamble_end, 0}};
  std::ranges::copy_if(
      births, std::back_inserter(anchors),
      [&](const model::InsertionPoint& birth) { return birth.position > preamble_end; });
  return anchors;
}

void EditList::add_mmap(u64 position, perfdata::SampleId id, Range addresses, size_t image,
                        u64 file_offset) {
  const perfdata::MmapRecord map{.pid = id.pid,
                                 .tid = id.tid,
                                 .range = addresses,
                                 .file_offset = file_offset,
                                 .path = images_[image].path,
                                 .build_id = images_[image].written.build_id};
  edits_.push_back({{position, position}, {}});
  perfdata::append_mmap(edits_.back().added, recording_.decoder(), map, id.time);
}

void EditList::map_window(u64 window) {
  const model::Processes& processes = recording_.processes();
  for (size_t image = 0; image < images_.size(); ++image) {
    const image::ImagePlan& plan = placement_.images()[image];
    const Range addresses =
        Range::sized(window + plan.in_window.begin, images_[image].written.mapped_size);
    std::vector<bool> has_code(processes.all().size());
    for (model::ProcessId id = 0; id < has_code.size(); ++id) {
      const model::Process& process = processes[id];
      has_code[id] =
          (process.forked_from && has_code[*process.forked_from]) ||
          std::ranges::count(code_.index().own_sets(id), plan.target, &model::CodeSet::target) > 0;
      if (!has_code[id] || !process.sampled) continue;
      for (const auto& [position, time] : insertion_points_of(id))
        add_mmap(position, {process.pid, process.pid, time}, addresses, image, 0);
    }
    const std::optional<model::ProcessId> sole = code_.sole_jit_process();
    if (sole && has_code[*sole] && !processes.lives_of(perfdata::kNoPid).empty())
      add_mmap(recording_.scan().preamble_end, {}, addresses, image, 0);
  }
}

std::vector<Range> EditList::code_extents() const {
  std::vector<Range> extents(recording_.processes().all().size());
  for (model::ProcessId id = 0; id < extents.size(); ++id) {
    if (const std::optional<model::ProcessId> parent = recording_.processes()[id].forked_from)
      extents[id] = extents[*parent];
    for (const model::CodeSet* set : code_.index().own_sets(id))
      extents[id].include(set->index.extent());
  }
  return extents;
}

void EditList::add_load_mmap(u64 position, perfdata::SampleId id, Range addresses,
                             model::LoadId load, u64 offset) {
  invariant(placement_.offset_of(load) != 0, "a mapped function has a place in the image");
  const size_t image = placement_.image_of(load);
  const u64 start = placement_.offset_of(load) - placement_.images()[image].in_window.begin;
  add_mmap(position, id, addresses, image, start + offset);
}

// perf replays MMAP2 records in time order, and the newest at an address wins. So each goes right
// before the first sample that needs it. There it covers no code that a later sample needs, keeps
// perf's rounds valid, and follows any mapping of the kernel's that would hide it.
void EditList::map_sampled_ranges(const SampledRanges& sampled_ranges) {
  hide_code_at_execs();
  std::vector<SharedMmap> runs;
  u64 reached = 0;  // by this process's runs before the last
  for (const auto& [key, sampled] : sampled_ranges) {
    const SharedMmap run{key, sampled,
                         placement_.offset_of(key.load) + sampled.offset - sampled.addresses.begin};
    // A shared record also covers the gap between its ranges, so no other range may lie there.
    if (!runs.empty() && runs.back().can_take(run) &&
        reached <= runs.back().sampled.addresses.end) {
      runs.back().take(run);
      continue;
    }
    const bool same_process = !runs.empty() && runs.back().key.process == key.process;
    reached = same_process ? std::max(reached, runs.back().sampled.addresses.end) : 0;
    runs.push_back(run);
  }
  for (const auto& [key, sampled, bias] : runs)
    add_load_mmap(sampled.position, sampled.id, sampled.addresses, key.load, sampled.offset);
}

// perf keeps a process's maps across an exec, so cover ours with a mapping that has no symbols.
void EditList::hide_code_at_execs() {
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

// perf decodes an AUX trace later, so any function may be needed from its load on.
void EditList::map_all_loads() {
  std::vector<LoadRun> runs;
  std::map<const model::CodeSet*, LoadsByTime> by_time;
  const std::vector<Range> extents = code_extents();
  for (model::ProcessId id = 0; id < extents.size(); ++id) {
    const model::Process& process = recording_.processes()[id];
    for (const model::CodeSet* set : code_.index().own_sets(id)) {
      const auto first = static_cast<ptrdiff_t>(runs.size());
      const LoadsByTime& loads = by_time.try_emplace(set, *set).first->second;
      add_runs(id, *set, loads.within(process.lifetime), placement_, runs);
      std::sort(runs.begin() + first, runs.end(), [](const LoadRun& a, const LoadRun& b) {
        return a.first->is_older_than(*b.first);
      });
    }
    remove_mmaps_over_code(id, process.forked_from ? extents[*process.forked_from] : Range{});
  }
  std::ranges::stable_sort(runs, {}, &LoadRun::time);

  PositionFinder finder(recording_);
  for (const LoadRun& run : runs) {
    const u32 pid = recording_.processes()[run.process].pid;
    const model::InsertionPoint birth = insertion_points_of(run.process).front();
    const bool is_from_birth = run.time <= birth.recorded_time;
    const u64 position =
        is_from_birth ? birth.position
                      : std::max(finder.position_for(run.time), recording_.scan().preamble_end);
    add_load_mmap(position, {pid, pid, std::max(run.time, birth.recorded_time)}, run.addresses,
                  run.load, 0);
  }
}

// The kernel reports a whole region again whenever part of it changes. perf would then forget the
// functions that we mapped there.
void EditList::remove_mmaps_over_code(model::ProcessId process, Range inherited_code) {
  const std::span<const model::CodeSet* const> sets = code_.index().own_sets(process);
  for (const model::MappingId id : recording_.processes().mappings_of(process)) {
    const model::Mapping& mapping = recording_.processes().mappings()[id];
    const auto is_covered = [&](const model::CodeSet* set) {
      return set->index.overlaps(mapping.range);
    };
    const bool is_preamble = mapping.record.end <= recording_.scan().preamble_end;
    if (mapping.kind == model::Mapping::Kind::kAnonymous && !is_preamble &&
        (inherited_code.overlaps(mapping.range) || std::ranges::any_of(sets, is_covered))) {
      edits_.push_back({mapping.record, {}});
    }
  }
}

std::vector<Edit> EditList::finish() && {
  std::vector<Edit> repeated = repeated_target_maps(recording_);
  // If no JIT code was sampled, the markers stay.
  if (images_.empty()) return repeated;
  std::ranges::move(repeated, std::back_inserter(edits_));
  for (const jit::Source& source : code_.sources()) {
    if (!source.file) continue;
    for (const model::MappingId marker : source.markers)
      edits_.push_back({recording_.processes().mappings()[marker].record, {}});
  }
  std::ranges::stable_sort(
      edits_, {}, [](const Edit& edit) { return std::pair(edit.removed.begin, edit.removed.end); });
  // A record may go for two reasons, as does a marker in anonymous memory.
  const auto remove_the_same = [](const Edit& a, const Edit& b) {
    return !a.removed.empty() && a.removed == b.removed;
  };
  edits_.erase(std::ranges::unique(edits_, remove_the_same).begin(), edits_.end());
  return std::move(edits_);
}

std::vector<Edit> repeated_target_maps(const recording::Recording& recording) {
  std::vector<Edit> edits;
  std::set<u32> types;
  for (const auto& [type, record] : recording.scan().target_maps) {
    if (recording.input().is_joined && !types.insert(type).second) edits.push_back({record, {}});
  }
  return edits;
}

}  // namespace jitinject::inject
