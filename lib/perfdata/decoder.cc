#include "perfdata/decoder.h"

#include <fmt/format.h>

#include "base/append.h"
#include "base/error.h"
#include "perfdata/event_descriptions.h"

namespace jitinject::perfdata {
namespace {

constexpr u64 kTrailerFields = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID |
                               PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER;

constexpr u64 kFixedFields =
    kTrailerFields | PERF_SAMPLE_IP | PERF_SAMPLE_ADDR | PERF_SAMPLE_PERIOD;

// The bytes taken by those of `fields` that `present` has, each being one u64.
u32 size_of(u64 present, u64 fields) { return sizeof(u64) * std::popcount(present & fields); }

EventLayout lay_out(const Event& event, std::string_view name, size_t index) {
  EventLayout layout{.attr = event.attr(), .index = index, .fixed_size = kRecordHeaderSize};
  const auto place = [&](u64 field) {
    if (!layout.has(field)) return 0U;
    return std::exchange(layout.fixed_size, layout.fixed_size + sizeof(u64));
  };
  place(PERF_SAMPLE_IDENTIFIER);
  layout.ip = place(PERF_SAMPLE_IP);
  layout.tid = place(PERF_SAMPLE_TID);
  layout.time = place(PERF_SAMPLE_TIME);
  layout.address = place(PERF_SAMPLE_ADDR);
  place(PERF_SAMPLE_ID);
  place(PERF_SAMPLE_STREAM_ID);
  layout.cpu = place(PERF_SAMPLE_CPU);
  layout.period = place(PERF_SAMPLE_PERIOD);
  layout.is_off_cpu = layout.attr.type == PERF_TYPE_SOFTWARE &&
                      layout.attr.config == PERF_COUNT_SW_BPF_OUTPUT && name == "offcpu-time";
  layout.has_off_cpu_data = layout.is_off_cpu && layout.has(PERF_SAMPLE_RAW);
  layout.has_only_callchain = (layout.attr.sample_type & ~kFixedFields) == PERF_SAMPLE_CALLCHAIN;
  if (layout.attr.sample_id_all)
    layout.trailer_size = size_of(layout.attr.sample_type, kTrailerFields);
  return layout;
}

// Where the event id is: from the start of a sample, and from the end of a trailer. 0 if absent.
std::pair<size_t, size_t> id_places(const EventLayout& layout) {
  if (layout.has(PERF_SAMPLE_IDENTIFIER)) return {kRecordHeaderSize, sizeof(u64)};
  if (!layout.has(PERF_SAMPLE_ID)) return {0, 0};
  const u64 fields = layout.attr.sample_type;
  return {kRecordHeaderSize + size_of(fields, PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
                                                  PERF_SAMPLE_ADDR),
          size_of(fields, PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU)};
}

void skip_read_values(Cursor& cursor, u64 format) {
  const u64 values = format & PERF_FORMAT_GROUP ? cursor.read<u64>() : 1;
  cursor.skip(size_of(format, PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING));
  cursor.take_array(values, sizeof(u64) + size_of(format, PERF_FORMAT_ID | kFormatLost));
}

Bytes read_branches(Cursor& cursor, u64 branch_type, bool with_counters) {
  const u64 count = cursor.read<u64>();
  if (branch_type & PERF_SAMPLE_BRANCH_HW_INDEX) cursor.skip(sizeof(u64));
  const Bytes entries = cursor.take_array(count, sizeof(perf_branch_entry));
  if (with_counters) cursor.take_array(count, sizeof(u64));
  return entries;
}

Registers read_registers(Cursor& cursor, u64 mask) {
  const u64 abi = cursor.read<u64>();
  return {abi, mask, abi ? cursor.take_array(std::popcount(mask), sizeof(u64)) : Bytes{}};
}

Bytes read_stack(Cursor& cursor) {
  const Bytes copy = cursor.take(cursor.read<u64>());
  const u64 valid = copy.empty() ? 0 : cursor.read<u64>();
  if (valid > copy.size()) cursor.fail();
  return cursor.ok() ? copy.first(valid) : Bytes{};
}

void read_off_cpu_data(Sample& sample) {
  Cursor cursor(sample.raw);
  const auto ids = cursor.read<std::array<u32, 2>>();
  cursor.skip(sizeof(u64));  // the period
  Sample whole = sample;
  read_callchain(cursor, whole);
  if (!cursor.ok()) return;
  whole.id = {ids[0], ids[1], sample.id.time};
  sample = whole;
}

// Sets every field that this event has. Returns how many bytes are left, or nothing if too few.
std::optional<size_t> read_variable_fields(const Record& record, bool branch_counters,
                                           Sample& sample) {
  const EventLayout& layout = *sample.layout;
  const perf_event_attr& attr = layout.attr;
  Cursor cursor(record.bytes.subspan(layout.fixed_size));

  const u8* const counts = cursor.rest().data();
  if (layout.has(PERF_SAMPLE_READ)) skip_read_values(cursor, attr.read_format);
  sample.read = {counts, cursor.rest().data()};
  sample.callchain = cursor.rest().first(0);
  if (layout.has(PERF_SAMPLE_CALLCHAIN)) read_callchain(cursor, sample);
  if (layout.has(PERF_SAMPLE_RAW)) sample.raw = cursor.take(cursor.read<u32>());
  if (layout.has_off_cpu_data) read_off_cpu_data(sample);
  if (layout.has(PERF_SAMPLE_BRANCH_STACK))
    sample.branch_stack = read_branches(cursor, attr.branch_sample_type, branch_counters);
  const u8* const user_state = cursor.rest().data();
  if (layout.has(PERF_SAMPLE_REGS_USER))
    sample.user_registers = read_registers(cursor, attr.sample_regs_user);
  if (layout.has(PERF_SAMPLE_STACK_USER)) sample.user_stack = read_stack(cursor);
  sample.user_state_fields = {user_state, cursor.rest().data()};

  if (layout.has(PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT)) cursor.skip(sizeof(u64));
  cursor.skip(size_of(attr.sample_type, PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_TRANSACTION));
  if (layout.has(PERF_SAMPLE_REGS_INTR)) read_registers(cursor, attr.sample_regs_intr);
  cursor.skip(size_of(attr.sample_type, PERF_SAMPLE_PHYS_ADDR | PERF_SAMPLE_CGROUP |
                                            PERF_SAMPLE_DATA_PAGE_SIZE |
                                            PERF_SAMPLE_CODE_PAGE_SIZE));
  if (layout.has(PERF_SAMPLE_AUX)) cursor.skip(cursor.read<u64>());
  return cursor.ok() ? std::optional(cursor.remaining()) : std::nullopt;
}

bool read_deferred_chain(const Record& record, Sample& sample) {
  Cursor cursor(record.body().first(record.body().size() - sample.layout->trailer_size));
  cursor.skip(sizeof(u64));  // the cookie by which samples refer to it
  read_callchain(cursor, sample);
  return cursor.ok();
}

}  // namespace

std::vector<ReadValue> Sample::read_values() const {
  const u64 format = layout->attr.read_format;
  const u64 times =
      size_of(format, PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING);
  Cursor cursor(read);
  const u64 first = cursor.read<u64>();
  cursor.skip(times);
  if (!(format & PERF_FORMAT_GROUP)) return {{first, cursor.read<u64>()}};
  std::vector<ReadValue> members(first);
  for (ReadValue& member : members) {
    member = cursor.read<ReadValue>();
    cursor.skip(size_of(format, kFormatLost));
  }
  return members;
}

Bytes Sample::kernel_frames() const {
  if (callchain.empty()) return {};
  const Bytes front(callchain.data() + sizeof(u64), user_frames.data());
  if (deferred_cookie()) return front.first(front.size() - (2 * sizeof(u64)));
  const bool has_marker =
      !front.empty() && load<u64>(front.last(sizeof(u64)).data()) == PERF_CONTEXT_USER;
  return front.first(front.size() - (has_marker ? sizeof(u64) : 0));
}

Decoder::Decoder(const Header& header, const std::string& file) {
  const std::vector<Event>& events = header.events;
  if (events.empty()) throw Error(file, "the recording describes no events");
  const std::vector<std::string> names = event_names(header);
  for (const Event& event : events) {
    for (const u64 id : event.ids) index_by_id_.emplace(id, layouts_.size());
    layouts_.push_back(lay_out(event, names[layouts_.size()], layouts_.size()));
  }
  index_by_id_[0] = 0;
  std::tie(sample_id_offset_, trailer_id_from_end_) = id_places(layouts_.front());

  for (const EventLayout& layout : layouts_) {
    if (const u64 unknown = layout.attr.sample_type & ~kKnownSampleFields) {
      throw Error(file, fmt::format("samples have fields that are unknown here ({:#x})", unknown));
    }
    const bool agrees = sample_id_offset_ != 0 &&
                        id_places(layout) == id_places(layouts_.front()) &&
                        layout.attr.sample_id_all == layouts_.front().attr.sample_id_all;
    if (layouts_.size() > 1 && !agrees) {
      throw Error(file, "the events disagree on where a record's id is");
    }
    any_branch_counters_ |= (layout.attr.branch_sample_type & kBranchCounters) != 0;
  }
}

const EventLayout* Decoder::layout_by_id(const Record& record) const {
  const size_t size = record.bytes.size();
  size_t offset = sample_id_offset_;
  if (record.type != PERF_RECORD_SAMPLE) {
    if (!layouts_.front().attr.sample_id_all) return layouts_.data();
    if (size < kRecordHeaderSize + trailer_id_from_end_) return nullptr;
    offset = size - trailer_id_from_end_;
  }
  if (offset + sizeof(u64) > size) return nullptr;
  const auto found = index_by_id_.find(load<u64>(record.bytes.data() + offset));
  return found == index_by_id_.end() ? nullptr : &layouts_[found->second];
}

SampleId Decoder::read_trailer(const Record& record, const EventLayout& layout) {
  SampleId id;
  if (layout.trailer_size == 0) return id;
  Cursor cursor(record.bytes.last(layout.trailer_size));
  if (layout.has(PERF_SAMPLE_TID)) {
    id.pid = cursor.read<u32>();
    id.tid = cursor.read<u32>();
  }
  if (layout.has(PERF_SAMPLE_TIME)) id.time = cursor.read<u64>();
  return id;
}

SampleId Decoder::read_off_cpu_id(const Record& record, const EventLayout& layout) {
  Sample sample{.layout = &layout, .id = read_fixed_id(record, layout)};
  read_variable_fields(record, false, sample);
  return sample.id;
}

bool Decoder::parse_any(const Record& record, Sample& sample) const {
  const EventLayout* layout = layout_of(record);
  if (!layout) return false;
  sample = {.layout = layout, .id = sample_id_of(record, *layout)};
  if (record.type != PERF_RECORD_SAMPLE) return read_deferred_chain(record, sample);

  // Branch counters are there if any event of the group asks for them. Attrs do not show groups,
  // so where another event asks, the record's size decides.
  if (any_branch_counters_ && read_variable_fields(record, true, sample) == 0) return true;
  return read_variable_fields(record, layout->attr.branch_sample_type & kBranchCounters, sample)
      .has_value();
}

void Decoder::set_time(const Record& record, const EventLayout& layout, u64 time) {
  const MutableBytes bytes(const_cast<u8*>(record.bytes.data()), record.bytes.size());
  store<u64>(&bytes.last(layout.trailer_size)[size_of(layout.attr.sample_type, PERF_SAMPLE_TID)],
             time);
  // Before this flag, only the time 0 said that such a FORK is no real one.
  if (record.type == PERF_RECORD_FORK)
    store<u16>(&bytes[offsetof(perf_event_header, misc)], record.misc | PERF_RECORD_MISC_FORK_EXEC);
}

void Decoder::append_trailer(Buffer& out, SampleId id) const {
  const EventLayout& layout = layouts_.front();
  if (layout.trailer_size == 0) return;
  const size_t end = out.size() + layout.trailer_size;
  if (layout.has(PERF_SAMPLE_TID)) {
    append<u32>(out, id.pid);
    append<u32>(out, id.tid);
  }
  if (layout.has(PERF_SAMPLE_TIME)) append<u64>(out, id.time);
  out.resize(end);
}

}  // namespace jitinject::perfdata
