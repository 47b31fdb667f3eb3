#include "inject/edits.h"

namespace jitinject::inject {

EditList::EditList(const recording::Recording& recording, const jit::Code& code,
                   const image::Placement& placement, std::span<const ImageReference> images)
    : recording_(recording), code_(code), placement_(placement), images_(images) {}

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

void EditList::add_map(u64 position, perfdata::SampleId id, Range addresses, size_t image,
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
        add_map(position, {process.pid, process.pid, time}, addresses, image, 0);
    }
    const std::optional<model::ProcessId> sole = code_.sole_jit_process();
    if (sole && has_code[*sole] && !processes.lives_of(perfdata::kNoPid).empty())
      add_map(recording_.scan().preamble_end, {}, addresses, image, 0);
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

std::vector<Edit> EditList::finish() && {
  // With no JIT code in use, the recording comes out whole.
  if (images_.empty()) return {};
  for (const jit::Source& source : code_.sources()) {
    if (!source.file) continue;
    for (const model::MappingId marker : source.markers) {
      edits_.push_back({recording_.processes().mappings()[marker].record, {}});
    }
  }
  std::ranges::stable_sort(
      edits_, {}, [](const Edit& edit) { return std::pair(edit.removed.begin, edit.removed.end); });
  return std::move(edits_);
}

}  // namespace jitinject::inject
