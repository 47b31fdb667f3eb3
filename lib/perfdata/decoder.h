// Finds the fields of samples, and the trailers of other records, as each event lays them out.
// The order of fields is that of perf_output_sample() in the kernel, not that of the bits.
#pragma once

#include <algorithm>
#include <bit>
#include <optional>
#include <unordered_map>

#include "perfdata/header.h"
#include "perfdata/record.h"

namespace jitinject::perfdata {

// perf files a sample without PERF_SAMPLE_TID under this process.
constexpr u32 kNoPid = UINT32_MAX;

// When it ends, perf writes the waits that --off-cpu has added up, as samples with times from here
// on.
constexpr bool is_made_up(u64 time) { return time >= UINT64_MAX << 32; }

// Since perf 6.16, an off-CPU sample has these in its raw data: u32 pid and tid, u64 period, and a
// call chain. Its own fields for them are zeros, or those of the thread that ran before.
constexpr u32 kOffCpuPeriod = 8;
constexpr u32 kOffCpuCallchain = 16;

constexpr bool is_context_marker(u64 entry) { return entry >= PERF_CONTEXT_MAX; }

// Worked out once for each event. Offsets count from the record's start; 0 means absent.
struct EventLayout {
  perf_event_attr attr{};
  size_t index = 0;
  u32 ip = 0;
  u32 tid = 0;
  u32 time = 0;
  u32 address = 0;
  u32 cpu = 0;
  u32 period = 0;
  u32 fixed_size = 0;
  u32 trailer_size = 0;
  bool has_only_callchain = false;  // of the fields whose size varies
  bool is_off_cpu = false;          // the event of --off-cpu
  bool has_off_cpu_data = false;    // It has its samples in raw data.

  bool has(u64 sample_fields) const { return attr.sample_type & sample_fields; }
  // As from `--call-graph dwarf`.
  bool has_user_stacks() const { return has(PERF_SAMPLE_STACK_USER) && has(PERF_SAMPLE_REGS_USER); }
  // As from `:S`, where a group's leader takes the samples, and reads all its members' counters.
  bool reads_counters() const { return has(PERF_SAMPLE_READ) && attr.read_format & PERF_FORMAT_ID; }
};

// Intel's Branch Trace Store: each sample is one branch, and its data address is the target.
inline bool is_branch_trace(const perf_event_attr& attr) {
  return attr.type == PERF_TYPE_HARDWARE &&
         static_cast<u32>(attr.config) == PERF_COUNT_HW_BRANCH_INSTRUCTIONS && !attr.freq &&
         attr.sample_period == 1;
}

// Who a record is about, and when: the part of perf's sample_id that we use.
struct SampleId {
  u32 pid = kNoPid;
  u32 tid = kNoPid;
  u64 time = 0;
};

struct Registers {
  u64 abi = PERF_SAMPLE_REGS_ABI_NONE;
  u64 mask = 0;
  Bytes values;

  // Where the register with this perf number is stored, or null.
  const u8* find(unsigned number) const {
    if (values.empty() || !(mask >> number & 1)) return nullptr;
    return values.data() + (sizeof(u64) * std::popcount(mask & ((u64{1} << number) - 1)));
  }
  size_t word_size() const { return abi == PERF_SAMPLE_REGS_ABI_32 ? 4 : 8; }
};

// A counter's running total.
struct ReadValue {
  u64 value = 0;
  u64 id = 0;
};

// Views into a record. An absent field is empty.
struct Sample {
  const EventLayout* layout = nullptr;
  SampleId id;
  Bytes read;       // as read_format lays them out
  Bytes callchain;  // with its length; if empty, it still starts where the field would
  // The user's part of the call chain, as u64 entries. Anything among them that looks like a
  // context marker is junk from a broken stack walk.
  Bytes user_frames;
  Bytes raw;
  Bytes branch_stack;  // perf_branch_entry
  Registers user_registers;
  Bytes user_stack;         // only the part that is valid
  Bytes user_state_fields;  // the bytes of both fields, with their sizes and padding

  // Null if it has none.
  const u8* ip_field(const Record& record) const {
    if (layout->has_off_cpu_data) return user_frames.empty() ? nullptr : user_frames.data();
    return layout->ip ? &record.bytes[layout->ip] : nullptr;
  }
  bool ip_is_in_user_space(const Record& record) const {
    return record.cpu_mode() == PERF_RECORD_MISC_USER || layout->has_off_cpu_data;
  }
  u64 period(const Record& record) const {
    if (layout->has_off_cpu_data && raw.size() >= kOffCpuCallchain)
      return load<u64>(&raw[kOffCpuPeriod]);
    if (layout->period) return load<u64>(&record.bytes[layout->period]);
    return layout->attr.freq ? 1 : layout->attr.sample_period;
  }
  // Of a chain that has user frames: how many frames count towards the kernel's limit.
  size_t depth() const {
    if (callchain.empty() || layout->has_off_cpu_data) return user_frames.size() / sizeof(u64);
    const size_t before = (user_frames.data() - callchain.data()) / sizeof(u64);
    constexpr size_t kNoFrames = 3;  // the length, and two markers
    return (user_frames.size() / sizeof(u64)) + before - std::min(before, kNoFrames);
  }
  // For an event that reads_counters().
  std::vector<ReadValue> read_values() const;
  // The entries before the user's part, with their markers.
  Bytes kernel_frames() const;
  // By which a CALLCHAIN_DEFERRED record will bring the user's part.
  std::optional<u64> deferred_cookie() const {
    if (!user_frames.empty() || callchain.size() < 3 * sizeof(u64)) return std::nullopt;
    const u8* marker = callchain.last(2 * sizeof(u64)).data();
    if (load<u64>(marker) != kContextUserDeferred) return std::nullopt;
    return load<u64>(marker + sizeof(u64));
  }
};

// Whether the kernel may have cut a chain of this depth. Unless the event has a limit of its own,
// the recording does not say what kernel.perf_event_max_stack was. It is then taken to be the depth
// of the deepest chain, if that is the default or a round number above it.
inline bool may_be_depth_limit(const perf_event_attr& attr, u64 depth) {
  if (attr.sample_max_stack) return depth == attr.sample_max_stack;
  return depth >= PERF_MAX_STACK_DEPTH &&
         (std::has_single_bit(depth) || std::has_single_bit(depth + 1) || depth % 100 == 0);
}

// A call chain is frames, with markers that say whose the following frames are.
inline void read_callchain(Cursor& cursor, Sample& sample) {
  constexpr size_t kEntry = sizeof(u64);
  const u8* const field = cursor.rest().data();
  const Bytes chain = cursor.take_array(cursor.read<u64>(), kEntry);
  sample.callchain = {field, cursor.rest().data()};
  const u8* at = chain.data();
  const u8* const end = at + chain.size();
  while (at < end && (load<u64>(at) == PERF_CONTEXT_KERNEL || load<u64>(at) == PERF_CONTEXT_HV)) {
    for (at += kEntry; at < end && !is_context_marker(load<u64>(at));) at += kEntry;
  }
  // Even without a marker, perf takes frames to be the user's.
  if (at < end && load<u64>(at) == PERF_CONTEXT_USER) at += kEntry;
  // This marker has a cookie after it. The frames come later, in a CALLCHAIN_DEFERRED record.
  if (end - at == 2 * kEntry && load<u64>(at) == kContextUserDeferred) at = end;
  sample.user_frames = {at, end};
}

class Decoder {
 public:
  // Throws, blaming `file`, if records of these events could not be told apart or parsed.
  Decoder(const Header& header, const std::string& file);

  const std::vector<EventLayout>& layouts() const { return layouts_; }

  bool any_event_has(u64 sample_fields) const {
    return std::ranges::any_of(
        layouts_, [&](const EventLayout& layout) { return layout.has(sample_fields); });
  }

  // Null if the id is unknown, or the record too short for its event's fixed fields.
  const EventLayout* layout_of(const Record& record) const {
    const EventLayout* layout = layouts_.size() == 1 ? layouts_.data() : layout_by_id(record);
    if (!layout) return nullptr;
    const bool is_sample = record.type == PERF_RECORD_SAMPLE;
    const size_t needed = is_sample ? layout->fixed_size : kRecordHeaderSize + layout->trailer_size;
    return record.bytes.size() >= needed ? layout : nullptr;
  }

  static SampleId sample_id_of(const Record& record, const EventLayout& layout) {
    if (record.type != PERF_RECORD_SAMPLE) return read_trailer(record, layout);
    if (layout.has_off_cpu_data) [[unlikely]]
      return read_off_cpu_id(record, layout);
    return read_fixed_id(record, layout);
  }

  // Parses a SAMPLE, or a CALLCHAIN_DEFERRED as a sample with only a chain. False if malformed.
  // `sample` is new, or from an earlier call.
  bool parse(const Record& record, Sample& sample) const {
    // After one sample from plain `perf record -g`, the next needs only its SampleId and chain
    // replaced.
    const EventLayout* layout = layout_of(record);
    if (!layout || layout != sample.layout || !layout->has_only_callchain ||
        record.type != PERF_RECORD_SAMPLE) {
      return parse_any(record, sample);
    }
    sample.id = sample_id_of(record, *layout);
    Cursor cursor(record.bytes.subspan(layout->fixed_size));
    read_callchain(cursor, sample);
    return cursor.ok();
  }

  // Gives a record that perf synthesized a time. It lies in writable memory, and has a trailer.
  static void set_time(const Record& record, const EventLayout& layout, u64 time);

  // A trailer with id 0, which perf takes to mean the first event.
  void append_trailer(Buffer& out, SampleId id) const;

 private:
  static SampleId read_fixed_id(const Record& record, const EventLayout& layout) {
    SampleId id;
    const u8* bytes = record.bytes.data();
    if (layout.tid) id.pid = load<u32>(bytes + layout.tid);
    if (layout.tid) id.tid = load<u32>(bytes + layout.tid + sizeof(u32));
    if (layout.time) id.time = load<u64>(bytes + layout.time);
    return id;
  }

  bool parse_any(const Record& record, Sample& sample) const;
  static SampleId read_trailer(const Record& record, const EventLayout& layout);
  static SampleId read_off_cpu_id(const Record& record, const EventLayout& layout);
  const EventLayout* layout_by_id(const Record& record) const;

  std::vector<EventLayout> layouts_;
  std::unordered_map<u64, size_t> index_by_id_;
  size_t sample_id_offset_ = 0;
  size_t trailer_id_from_end_ = 0;
  bool any_branch_counters_ = false;
};

}  // namespace jitinject::perfdata
