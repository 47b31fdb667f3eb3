#include "inject/resolver.h"

namespace jitinject::inject {
namespace {

// Ranges that cover a set's code, and each function's end, where a return address can be.
std::vector<Range> ranges_of(const model::CodeSet& set) {
  constexpr u64 kNear = 1 * kMiB;
  std::vector<Range> ranges;
  for (const model::Span& span : set.index.spans()) {
    const Range range{span.range.begin, saturating_add(span.range.end, 1)};
    if (ranges.empty() || ranges.back().distance_to(range) > kNear) ranges.emplace_back();
    ranges.back().include(range);
  }
  return ranges;
}

}  // namespace

ResolvePass::ResolvePass(const recording::Recording& input, const recording::Code& its_code,
                         AddressSpace space, const ResolveOptions& how)
    : recording(input),
      code(its_code),
      options(how),
      target(code.target()),
      pointer_mask(code.pointer_mask()),
      code_ranges(recording.processes().all().size()),
      findings{image::LoadMarks(code.index().load_count()),
               std::vector<u8>(recording.processes().mappings().size()),
               std::vector<model::Tally>(code_ranges.size()),
               std::move(space),
               {}} {
  const bool has_stacks = recording.decoder().any_event_has(PERF_SAMPLE_STACK_USER);
  // A parent's id is below its children's.
  for (model::ProcessId id = 0; id < code_ranges.size(); ++id) {
    std::vector<Range>& ranges = code_ranges[id];
    if (const std::optional<model::ProcessId> parent = recording.processes()[id].forked_from)
      ranges = code_ranges[*parent];
    for (const model::CodeSet* set : code.index().own_sets(id)) {
      const std::vector<Range> own =
          has_stacks ? ranges_of(*set) : std::vector{set->index.extent()};
      ranges.insert(ranges.end(), own.begin(), own.end());
    }
    coarsen(ranges, WordFilter::kRanges - 1);
  }
}

}  // namespace jitinject::inject
