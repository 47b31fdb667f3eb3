// An AUX trace is decoded later, by perf, so any function may be needed from its load on.
#include <numeric>

#include "inject/edits.h"

namespace jitinject::inject {
namespace {

// Finds where a record of a given time can go without upsetting perf's rounds: before the first
// record, in the file's order, that is as late.
class Locator {
 public:
  explicit Locator(const recording::Recording& recording) : recording_(recording) {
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
    perfdata::for_each_record(chunk.read(buffer_), [&](const perfdata::Record& record, size_t at) {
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
    remove_burying_mappings(id, process.forked_from ? extents[*process.forked_from] : Range{});
  }
  std::ranges::stable_sort(runs, {}, &LoadRun::time);

  Locator locator(recording_);
  for (const LoadRun& run : runs) {
    const u32 pid = recording_.processes()[run.process].pid;
    const model::InsertionPoint birth = insertion_points_of(run.process).front();
    const bool is_from_birth = run.time <= birth.recorded_time;
    const u64 position =
        is_from_birth ? birth.position
                      : std::max(locator.position_for(run.time), recording_.scan().preamble_end);
    add_load_map(position, {pid, pid, std::max(run.time, birth.recorded_time)}, run.addresses,
                 run.load, 0);
  }
}

// The kernel reports a whole region again whenever part of it changes, which would bury our maps.
void EditList::remove_burying_mappings(model::ProcessId process, Range inherited_code) {
  const std::span<const model::CodeSet* const> sets = code_.index().own_sets(process);
  for (const model::MappingId id : recording_.processes().mappings_of(process)) {
    const model::Mapping& mapping = recording_.processes().mappings()[id];
    const auto is_buried = [&](const model::CodeSet* set) {
      return set->index.overlaps(mapping.range);
    };
    const bool is_preamble = mapping.record.end <= recording_.scan().preamble_end;
    if (mapping.kind == model::Mapping::Kind::kAnonymous && !is_preamble &&
        (inherited_code.overlaps(mapping.range) || std::ranges::any_of(sets, is_buried))) {
      edits_.push_back({mapping.record, {}});
    }
  }
}

}  // namespace jitinject::inject
