#pragma once

#include <string>
#include <vector>

#include "base/range.h"
#include "image/image_writer.h"
#include "inject/seen_code.h"
#include "session/session.h"

namespace jitinject::inject {

// Whole records to take out of the recording, or to put in.
struct Edit {
  Range removed;  // positions; if empty, only where `added` goes
  Buffer added;
};

// An image as the output refers to it.
struct ImageReference {
  std::string path;
  image::WrittenImage written;
};

// Collects the edits that make perf find JIT code in the images.
class EditList {
 public:
  EditList(const session::Session& session, const image::Placement& placement,
           std::span<const ImageReference> images)
      : recording_(session.recording()),
        code_(session.code()),
        placement_(placement),
        images_(images) {}

  // For moved addresses: all of each image, once in each life of a process.
  void map_window(u64 window);
  // For kept addresses: each function in use, just before the first sample that needs it.
  void map_sampled_ranges(const SampledRanges& sampled_ranges);
  // For addresses that we cannot read: every function, at the time of its load.
  void map_all_loads();

  // In order. Also takes out the markers of the dumps used, so that a second run does nothing.
  std::vector<Edit> finish() &&;

 private:
  // Each place at which a process needs its maps again.
  std::vector<model::InsertionPoint> insertion_points_of(model::ProcessId id) const;
  void add_mmap(u64 position, perfdata::SampleId id, Range addresses, size_t image,
                u64 file_offset);
  void add_load_mmap(u64 position, perfdata::SampleId id, Range addresses, model::LoadId load,
                     u64 offset);
  // For each process, from the lowest of its own and inherited code to the highest.
  std::vector<Range> code_extents() const;
  void hide_code_at_execs();
  void remove_mmaps_over_code(model::ProcessId process, Range inherited_code);

  const recording::Recording& recording_;
  const jit::Code& code_;
  const image::Placement& placement_;
  std::span<const ImageReference> images_;
  std::vector<Edit> edits_;
};

// Takes out the THREAD_MAP and CPU_MAP of each later piece, of which perf script would complain.
std::vector<Edit> repeated_target_maps(const recording::Recording& recording);

}  // namespace jitinject::inject
