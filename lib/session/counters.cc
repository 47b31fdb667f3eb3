#include "session/counters.h"

#include "base/parallel_sort.h"

namespace jitinject::session {

Counters::Counters(const recording::Recording& recording, std::span<const size_t> events,
                   Passes& passes) {
  const std::vector<perfdata::EventLayout>& layouts = recording.decoder().layouts();
  if (events.empty() || std::ranges::none_of(layouts, &perfdata::EventLayout::reads_counters))
    return;
  std::unordered_map<u64, u32> event_of;
  for (const size_t event : events) {
    for (const u64 id : recording.header().events[event].ids) event_of[id] = event;
  }

  passes.begin("counters", recording.scan().size());
  readings_ = recording.gather<Reading>(
      passes, [&](const recording::Chunk& chunk, Bytes records, std::vector<Reading>& readings) {
        perfdata::Sample sample;
        chunk.for_each_record(records, [&](const perfdata::Record& record, size_t at) {
          if (record.type != PERF_RECORD_SAMPLE) return;
          recording.parse(record, chunk, at, sample);
          if (!sample.layout->reads_counters()) return;
          for (const auto [value, id] : sample.read_values()) {
            const auto event = event_of.find(id);
            if (event == event_of.end()) continue;
            readings.push_back({id, sample.layout->attr.inherit ? sample.id.tid : 0, event->second,
                                sample.id.time, value, chunk.positions.begin + at});
          }
        });
      });
  take_differences();
}

void Counters::take_differences() {
  parallel_sort(std::span(readings_), [](const Reading& a, const Reading& b) {
    return std::tie(a.id, a.tid, a.time, a.value) < std::tie(b.id, b.tid, b.time, b.value);
  });
  for (size_t i = readings_.size(); i-- > 1;) {
    Reading& reading = readings_[i];
    const Reading& before = readings_[i - 1];
    // A total that has fallen is that of a new thread with the same tid, and began at 0.
    if (reading.id == before.id && reading.tid == before.tid && reading.value >= before.value)
      reading.value -= before.value;
  }
  std::erase_if(readings_, [](const Reading& reading) { return reading.value == 0; });
  parallel_sort(std::span(readings_),
                [](const Reading& a, const Reading& b) { return a.position < b.position; });
}

}  // namespace jitinject::session
