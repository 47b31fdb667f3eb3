#include "collect/switches.h"

#include <map>

namespace jitinject::collect {
namespace {

using perfdata::Record;
using profile::State;

// All count as one if the records do not say.
u32 cpu_of(const Record& record, const perfdata::EventLayout& layout) {
  if (!layout.has(PERF_SAMPLE_CPU)) return 0;
  const size_t from_end = sizeof(u64) * (1 + layout.has(PERF_SAMPLE_IDENTIFIER));
  const size_t at = record.type == PERF_RECORD_SAMPLE ? layout.cpu : record.bytes.size() - from_end;
  return at <= record.bytes.size() - sizeof(u32) ? jitinject::load<u32>(&record.bytes[at]) : 0;
}

std::optional<perfdata::Field> field_named(const std::vector<perfdata::Field>& fields,
                                           std::string_view name) {
  const auto found = std::ranges::find(fields, name, &perfdata::Field::name);
  return found != fields.end() && found->is_number() ? std::optional(*found) : std::nullopt;
}

}  // namespace

Switches::Switches(const recording::Recording& recording, const perfdata::EventLayout& event,
                   Passes& passes)
    : recording_(recording), event_(event) {
  passes.begin("switches", recording.scan().size());
  if (!recording.scan().has_switch_records) {
    if (event.attr.type != PERF_TYPE_TRACEPOINT || !event.has(PERF_SAMPLE_RAW)) return;
    const auto fields =
        perfdata::tracepoint_fields(recording.header().feature(perfdata::feature::kTracingData),
                                    event.attr.config)
            .value_or(std::vector<perfdata::Field>{});
    const auto previous = field_named(fields, "prev_pid");
    const auto state = field_named(fields, "prev_state");
    const auto next = field_named(fields, "next_pid");
    if (!previous || !state || !next) return;
    fields_ = {*previous, *state, *next};
  }

  std::vector<Mark> marks =
      recording.gather<Mark>(passes, std::bind_front(&Switches::mark_chunk, this));
  take_gaps(marks);
  std::ranges::stable_sort(marks, {},
                           [](const Mark& mark) { return std::pair(mark.owner, mark.time); });
  for (auto first = marks.begin(); first != marks.end();) {
    const auto end = std::ranges::upper_bound(first, marks.end(), first->owner, {}, &Mark::owner);
    add_thread({first, end});
    first = end;
  }
  // A thread's return is in the sample of the thread before it, which only a recording of the whole
  // system always has.
  const bool has_idle_task =
      std::ranges::any_of(marks, [](const Mark& mark) { return mark.owner == 0 && mark.is_out(); });
  const bool has_any_return =
      std::ranges::any_of(waits_, [](const Found& found) { return !found.wait.span.empty(); }) &&
      !running_times_.empty();
  has_returns_ =
      !fields_ || has_idle_task || (has_any_return && losses_.endless * 10 <= losses_.waits);
}

// In a pid namespace, the tracepoint's numbers are not the sample's.
u32 Switches::thread_of(const perfdata::Sample& sample) const {
  return fields_ ? static_cast<u32>(fields_->previous.number(sample.raw).value_or(0))
                 : sample.id.tid;
}

void Switches::mark_sample(const perfdata::Sample& sample, std::vector<Mark>& marks) const {
  const u64 time = sample.id.time;
  const u32 thread = thread_of(sample);
  if (!fields_) {
    marks.push_back({time, thread, Mark::kSample, sample.id.tid});
    return;
  }
  // The bit for "preempted" has moved between releases, but is always above those of the states.
  constexpr u32 kStates = 0xff;
  constexpr u32 kDead = 0x30;
  const auto state = static_cast<u32>(fields_->state.number(sample.raw).value_or(0)) & kStates;
  if (state & kDead) marks.push_back({time, thread, Mark::kExit});
  marks.push_back({time, thread, Mark::kSample, sample.id.tid});
  marks.push_back({time, thread, state == 0 ? Mark::kPreempted : Mark::kBlocked});
  marks.push_back(
      {time, static_cast<u32>(fields_->next.number(sample.raw).value_or(0)), Mark::kIn});
}

void Switches::mark_chunk(const recording::Chunk& chunk, Bytes records,
                          std::vector<Mark>& marks) const {
  std::map<u32, u64> latest;  // by CPU
  const auto mark_latest = [&] {
    for (const auto& [cpu, time] : std::exchange(latest, {}))
      marks.push_back({time, cpu, Mark::kLatest});
  };
  perfdata::Sample sample;
  chunk.for_each_record(records, [&](const Record& record, size_t at) {
    const perfdata::EventLayout* layout =
        record.is_from_kernel() ? recording_.decoder().layout_of(record) : nullptr;
    if (!layout) return;
    const perfdata::SampleId id = perfdata::Decoder::sample_id_of(record, *layout);
    if (record.type == PERF_RECORD_SAMPLE && layout == &event_) {
      recording_.parse(record, chunk, at, sample);
      mark_sample(sample, marks);
    } else if (record.type == PERF_RECORD_SWITCH || record.type == PERF_RECORD_SWITCH_CPU_WIDE) {
      const Mark::Kind out =
          record.misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? Mark::kPreempted : Mark::kBlocked;
      marks.push_back(
          {id.time, id.tid, record.misc & PERF_RECORD_MISC_SWITCH_OUT ? out : Mark::kIn});
    } else if (record.type == PERF_RECORD_EXIT && !fields_) {
      marks.push_back({id.time, id.tid, Mark::kExit});
    } else if (record.type == PERF_RECORD_COMM && record.misc & PERF_RECORD_MISC_COMM_EXEC &&
               !fields_) {
      // A thread that calls exec takes over the tid of the main thread, which has just exited.
      marks.push_back({id.time, id.tid, Mark::kExec});
    } else if (record.type == PERF_RECORD_LOST) {
      mark_latest();
      marks.push_back({id.time, cpu_of(record, *layout), Mark::kLost});
    }
    if (id.time != 0 && !perfdata::is_made_up(id.time)) latest[cpu_of(record, *layout)] = id.time;
  });
  mark_latest();
}

// The kernel reports a loss when the CPU's buffer has room again, so it began after the record
// before.
void Switches::take_gaps(std::vector<Mark>& marks) {
  std::map<u32, u64> latest;
  std::vector<Range> gaps;
  for (const Mark& mark : marks) {
    if (mark.kind == Mark::kLatest) latest[mark.owner] = mark.time;
    if (mark.kind != Mark::kLost || mark.time == 0) continue;
    const u64 before = latest.try_emplace(mark.owner, mark.time).first->second;
    gaps.push_back({std::min(before, mark.time), mark.time});
  }
  std::erase_if(marks, [](const Mark& mark) { return mark.kind >= Mark::kLatest; });
  std::ranges::sort(gaps, {}, &Range::begin);
  for (const Range gap : gaps) {
    if (gaps_.empty() || gap.begin > gaps_.back().end) gaps_.push_back(gap);
    gaps_.back().end = std::max(gaps_.back().end, gap.end);
  }
}

void Switches::add_thread(std::span<const Mark> marks) {
  const u32 tid = marks.front().owner;
  first_returns_[tid] = marks.front().kind == Mark::kIn ? marks.front().time : 0;
  const auto first = std::ranges::find(marks, Mark::kSample, &Mark::kind);
  // The idle task does not wait. A task that has died, or is outside perf's pid namespace, has no
  // tid.
  if (first == marks.end() || first->sampled_tid == 0 || first->sampled_tid == perfdata::kNoPid)
    return;
  u64 samples = 0;
  u64 outs = 0;
  std::optional<u64> running_since;
  for (size_t i = 0; i < marks.size(); ++i) {
    const Mark& mark = marks[i];
    if (mark.kind == Mark::kSample) {
      ++samples;
      waits_.push_back({tid, mark.time, wait_at(marks, i)});
      continue;
    }
    if (mark.kind == Mark::kExec) {
      if (!running_since) running_since = mark.time;
      continue;
    }
    outs += mark.is_out();
    if (running_since && mark.kind != Mark::kIn)
      running_times_[first->sampled_tid] += mark.time - *running_since;
    running_since = mark.kind == Mark::kIn ? std::optional(mark.time) : std::nullopt;
  }
  losses_.waits += samples;
  losses_.unsampled += outs - std::min(outs, samples);
}

Wait Switches::wait_at(std::span<const Mark> marks, size_t sample) {
  const bool follows_exit = sample > 0 && marks[sample - 1].kind == Mark::kExit;
  if (follows_exit) return {};
  size_t next = sample + 1;
  const Mark* out = nullptr;
  if (next < marks.size() && marks[next].is_out()) {
    out = &marks[next++];
  } else if (sample > 0 && marks[sample - 1].is_out()) {
    out = &marks[sample - 1];
  }
  const u64 begin = out ? out->time : marks[sample].time;
  if (next < marks.size() && marks[next].kind != Mark::kIn && marks[next].kind != Mark::kExit) {
    ++losses_.endless;
    return {};
  }
  Wait wait{{begin, std::max(begin, next < marks.size() ? marks[next].time
                                                        : recording_.scan().times.end - 1)}};
  if (out) wait.state = out->kind == Mark::kPreempted ? State::kPreempted : State::kBlocked;

  // The thread may have come and gone among the lost records.
  const auto gap = std::ranges::upper_bound(gaps_, begin, {}, &Range::end);
  if (gap != gaps_.end() && gap->begin < wait.span.end) {
    wait.span.end = std::max(begin, gap->begin);
    ++losses_.clipped;
  }
  return wait;
}

Wait Switches::wait_after(const perfdata::Sample& sample) const {
  const std::pair key(thread_of(sample), sample.id.time);
  const auto key_of = [](const Found& found) { return std::pair(found.tid, found.sampled); };
  const auto found = std::ranges::lower_bound(waits_, key, {}, key_of);
  return found != waits_.end() && key_of(*found) == key ? found->wait : Wait{};
}

u64 Switches::end_of_first_wait(u32 tid) const {
  const auto found = first_returns_.find(tid);
  return found == first_returns_.end() ? UINT64_MAX : found->second;
}

u64 Switches::running_time(u32 tid) const {
  const auto found = running_times_.find(tid);
  return found == running_times_.end() ? 0 : found->second;
}

}  // namespace jitinject::collect
