#include "perfdata/read_header.h"

#include <fmt/core.h>

#include "base/append.h"
#include "base/error.h"
#include "base/limits.h"
#include "io/mapped_bytes.h"
#include "perfdata/record.h"

namespace jitinject::perfdata {
namespace {

constexpr u64 kHeaderSizeWithoutFeatures = offsetof(FileHeader, feature_bits);

std::optional<Bytes> section_of(Bytes file, Section section) {
  Cursor cursor(file);
  cursor.skip(section.offset);
  const Bytes bytes = cursor.take(section.size);
  return cursor.ok() && bytes.size() <= limits::kFeatureSize ? std::optional(bytes) : std::nullopt;
}

std::vector<u64> read_ids(Bytes bytes) {
  std::vector<u64> ids(bytes.size() / sizeof(u64));
  for (size_t i = 0; i < ids.size(); ++i) ids[i] = load<u64>(bytes.data() + (i * sizeof(u64)));
  return ids;
}

void read_events(Bytes file, const FileHeader& header, Input& input) {
  const std::optional<Bytes> attrs = section_of(file, header.attrs);
  if (!attrs || header.attr_size == 0) {
    throw Error(input.name, offsetof(FileHeader, attrs), "the event table is cut off or damaged");
  }
  Cursor cursor(*attrs);
  u64 id_bytes = 0;
  for (u64 count = attrs->size() / header.attr_size; count > 0; --count) {
    const u64 offset = header.attrs.offset + cursor.offset();
    Event event = Event::read(cursor);
    const std::optional<Bytes> ids = section_of(file, cursor.read<Section>());
    id_bytes += ids.value_or(Bytes{}).size();
    if (!cursor.ok() || !ids || id_bytes > file.size()) {
      throw Error(input.name, offset, "an event's description is damaged");
    }
    event.ids = read_ids(*ids);
    input.header.events.push_back(std::move(event));
  }
}

// Nothing points at the table: it starts where the records end.
void read_features(Bytes file, const FileHeader& header, Input& input) {
  Cursor table(input.damage.recorder_killed ? Bytes{} : file);
  table.skip(saturating_add(header.data.offset, header.data.size));
  u64 total = 0;
  for (u32 id = 1; id < kFeatureBits; ++id) {
    if (!(header.feature_bits[id / 64] >> (id % 64) & 1)) continue;
    const std::optional<Bytes> body = section_of(file, table.read<Section>());
    total += body.value_or(Bytes{}).size();
    if (table.ok() && body && total <= file.size()) {
      input.header.features[id].assign(body->begin(), body->end());
      continue;
    }
    input.damage.dropped_features.push_back(id);
    // The bit alone tells how to read the records.
    if (id == feature::kCompressed || id == feature::kDirFormat) input.header.features[id] = {};
  }
}

void read_file_format(const std::shared_ptr<const io::File>& file, Bytes bytes, u64 header_size,
                      Input& input) {
  FileHeader header;
  const size_t known_size = header_size == kHeaderSizeWithoutFeatures ? header_size : sizeof header;
  if (header_size < known_size) throw Error(input.name, sizeof(u64), "the header's size is wrong");
  if (bytes.size() < known_size) throw Error(input.name, bytes.size(), "the header is cut short");
  std::memcpy(static_cast<void*>(&header), bytes.data(), known_size);
  read_events(bytes, header, input);

  if (header.data.offset < known_size || header.data.offset > bytes.size()) {
    throw Error(input.name, offsetof(FileHeader, data), "the records are cut off or misplaced");
  }
  // perf writes the size last of all.
  input.damage.recorder_killed = header.data.size == 0;
  Range records =
      Range::sized(header.data.offset, header.data.size ? header.data.size : UINT64_MAX);
  input.damage.cut_short = header.data.size != 0 && records.end > bytes.size();
  records.intersect({0, bytes.size()});
  input.segments.push_back({file, records});
  read_features(bytes, header, input);
}

// Takes a record that stands for part of the header. False for any other.
bool absorb_header_record(const Record& record, Bytes payload, u64 offset, Input& input) {
  Cursor cursor(record.body());
  switch (record.type) {
    case record_type::kAttr:
      input.header.events.push_back(Event::read(cursor));
      input.header.events.back().ids = read_ids(cursor.rest());
      break;
    case record_type::kFeature:
      // The list ends with an empty feature, whose id depends on the release.
      if (const u64 id = cursor.read<u64>();
          cursor.remaining() > 0 && id > 0 && id < kFeatureBits) {
        input.header.features[id].assign(cursor.rest().begin(), cursor.rest().end());
      }
      break;
    case record_type::kTracingData:
      input.header.features[feature::kTracingData].assign(payload.begin(), payload.end());
      break;
    case record_type::kBuildId: {
      Buffer& table = input.header.features[feature::kBuildId];
      append_record(table, 0, record.misc, record.body());
      break;
    }
    case record_type::kEventType:
      break;  // obsolete
    default:
      return false;
  }
  if (!cursor.ok()) throw Error(input.name, offset, "a header record is damaged");
  return true;
}

// perf accepts a newer perf's attrs in a pipe, but not in a file. So that whatever read the input
// reads the output, drop the fields at their end that are zero, down to the size of Linux 5.13.
void narrow_attrs(std::vector<Event>& events) {
  size_t needed = PERF_ATTR_SIZE_VER7;
  for (const Event& event : events) {
    needed = std::max(needed, align_up(as_text(event.attr_bytes).find_last_not_of('\0') + 1, 8));
  }
  for (Event& event : events) {
    if (event.attr_bytes.size() <= needed) continue;
    event.attr_bytes.resize(needed);
    store<u32>(&event.attr_bytes[offsetof(perf_event_attr, size)], needed);
  }
}

void read_pipe_format(const std::shared_ptr<const io::File>& file, Bytes bytes, Input& input) {
  // Other records can come between the header's, but samples cannot come before their events.
  constexpr u64 kLookAhead = 4 * kMiB;
  u64 kept_from = kPipeHeaderSize;
  u64 offset = kPipeHeaderSize;
  while (const std::optional<Record> record = frame_record(bytes.subspan(offset))) {
    if (record->type == PERF_RECORD_SAMPLE || record->is_compressed() ||
        record->extent() > bytes.size() - offset || offset - kept_from > kLookAhead) {
      break;
    }
    const Bytes payload = bytes.subspan(offset + record->bytes.size(), record->payload_size);
    if (absorb_header_record(*record, payload, offset, input)) {
      if (kept_from < offset) input.segments.push_back({file, {kept_from, offset}});
      kept_from = offset + record->extent();
    }
    offset += record->extent();
  }
  if (input.header.events.empty()) throw Error(input.name, offset, "no event has been described");
  input.segments.push_back({file, {kept_from, bytes.size()}});
  narrow_attrs(input.header.events);
}

}  // namespace

void read_header(const std::shared_ptr<const io::File>& file, Input& input) {
  const io::MappedBytes mapped(*file, {0, file->size()});
  Cursor cursor(mapped.bytes());
  cursor.skip(kMagic.size());
  const u64 header_size = cursor.read<u64>();
  if (!cursor.ok()) throw Error(input.name, mapped.bytes().size(), "the header is cut short");
  if (header_size == kPipeHeaderSize) {
    read_pipe_format(file, mapped.bytes(), input);
  } else {
    read_file_format(file, mapped.bytes(), header_size, input);
  }
  for (const Event& event : input.header.events) {
    if (event.attr_bytes.size() != input.header.events.front().attr_bytes.size()) {
      throw Error(input.name, "the events' descriptions differ in size");
    }
  }
}

}  // namespace jitinject::perfdata
