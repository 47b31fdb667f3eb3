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

ResolvePass::ResolvePass(const recording::Recording& input, const jit::Code& its_code,
                         AddressSpace space, const ResolveOptions& how)
    : recording(input),
      code(its_code),
      options(how),
      target(code.target()),
      pointer_mask(code.pointer_mask()),
      seen_code{image::LoadMarks(code.index().load_count()),
                std::vector<u8>(recording.processes().mappings().size()),
                {},
                std::move(space),
                {}},
      range_numbers_(recording.processes().all().size()) {
  const bool has_stacks = recording.decoder().any_event_has(PERF_SAMPLE_STACK_USER);
  std::map<const model::CodeSet*, std::vector<Range>> by_set;
  for (const model::CodeSet& set : code.index().sets()) {
    by_set[&set] = has_stacks ? ranges_of(set) : std::vector{set.index.extent()};
    coarsen(by_set[&set], WordFilter::kRanges - 1);
  }

  for (model::ProcessId id = 0; id < range_numbers_.size(); ++id) {
    if (const std::optional<model::ProcessId> parent = recording.processes()[id].forked_from)
      range_numbers_[id] = range_numbers_[*parent];
    if (code.index().own_sets(id).empty()) continue;
    std::vector<Range> ranges = code_ranges(id);
    for (const model::CodeSet* set : code.index().own_sets(id))
      std::ranges::copy(by_set[set], std::back_inserter(ranges));
    coarsen(ranges, WordFilter::kRanges - 1);
    range_numbers_[id] = ranges_.size();
    ranges_.push_back(std::move(ranges));
  }
}

}  // namespace jitinject::inject
