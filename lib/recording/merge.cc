// Joins the scans of a recording's parts.
#include <algorithm>
#include <iterator>

#include "base/parallel_sort.h"
#include "recording/scan.h"

namespace jitinject::recording {

void merge(Scan part, Scan& whole) {
  std::ranges::move(part.chunks, std::back_inserter(whole.chunks));
  for (TaskEvent& event : part.events) {
    if (auto* mapped = std::get_if<MmapEvent>(&event.what))
      mapped->mapping += whole.mappings.size();
  }
  std::ranges::move(part.events, std::back_inserter(whole.events));
  std::ranges::move(part.mappings, std::back_inserter(whole.mappings));
  whole.births += part.births;
  std::ranges::move(part.ksymbols, std::back_inserter(whole.ksymbols));
  std::ranges::move(part.kernel_mappings, std::back_inserter(whole.kernel_mappings));
  for (const auto& [pid, times] : part.sample_times) whole.sample_times[pid].include(times);
  for (size_t event = 0; event < part.samples_by_event.size(); ++event) {
    whole.samples_by_event[event] += part.samples_by_event[event];
    whole.samples += part.samples_by_event[event];
  }
  whole.times.include(part.times);
  whole.sampled_span.include(part.sampled_span);
  whole.preamble_end = std::min(whole.preamble_end, part.preamble_end);
  whole.lost_records += part.lost_records;
  whole.lost_samples += part.lost_samples;
  if (part.time_conversion) whole.time_conversion = part.time_conversion;
  whole.has_aux_trace |= part.has_aux_trace;
  whole.has_switch_records |= part.has_switch_records;
  whole.has_deferred_chains |= part.has_deferred_chains;
  std::ranges::move(part.target_maps, std::back_inserter(whole.target_maps));
  if (part.cut_short) whole.cut_short = part.cut_short;
}

void sort_events(Scan& whole) {
  parallel_sort(std::span(whole.events),
                [](const TaskEvent& a, const TaskEvent& b) { return a.time < b.time; });
}

}  // namespace jitinject::recording
