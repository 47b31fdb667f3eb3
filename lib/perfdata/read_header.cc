#include <fmt/format.h>

#include "base/append.h"
#include "base/error.h"
#include "base/limits.h"
#include "io/mapped_bytes.h"
#include "perfdata/input.h"
#include "perfdata/record.h"

namespace jitinject::perfdata {
namespace {

constexpr u64 kHeaderSizeWithoutFeatures = offsetof(FileHeader, feature_bits);

// Sections are read and not mapped, so that a recording may be larger than our address space.
class SectionReader {
 public:
  explicit SectionReader(const io::File& file)
      : file_(file), size_(file.size()), budget_(2 * size_) {}

  // Nothing if it is not all in the file. Sections that overlap can ask for it only twice over.
  std::optional<Buffer> read(Section section) {
    if (saturating_add(section.offset, section.size) > size_ ||
        section.size > std::min(budget_, limits::kFeatureSize)) {
      return std::nullopt;
    }
    budget_ -= section.size;
    return file_.read_up_to(section.offset, section.size);
  }

 private:
  const io::File& file_;
  u64 size_;
  u64 budget_;
};

std::vector<u64> read_ids(Bytes bytes) {
  std::vector<u64> ids(bytes.size() / sizeof(u64));
  for (size_t i = 0; i < ids.size(); ++i) ids[i] = load<u64>(bytes.data() + (i * sizeof(u64)));
  return ids;
}

void read_events(SectionReader& sections, const FileHeader& header, Input& input) {
  const std::optional<Buffer> attrs = sections.read(header.attrs);
  if (!attrs || header.attr_size == 0) {
    throw Error(input.name, offsetof(FileHeader, attrs), "the event table is cut off or damaged");
  }
  Cursor cursor(*attrs);
  for (u64 count = attrs->size() / header.attr_size; count > 0; --count) {
    const u64 offset = header.attrs.offset + cursor.offset();
    Event event = Event::read(cursor);
    const std::optional<Buffer> ids = sections.read(cursor.read<Section>());
    if (!cursor.ok() || !ids) throw Error(input.name, offset, "an event's description is damaged");
    event.ids = read_ids(*ids);
    input.header.events.push_back(std::move(event));
  }
}

// Nothing points at the table: it starts where the records end.
void read_features(SectionReader& sections, const FileHeader& header, Input& input) {
  u64 entry_offset = input.damage.recorder_killed
                         ? UINT64_MAX
                         : saturating_add(header.data.offset, header.data.size);
  for (u32 id = 1; id < kFeatureBits; ++id) {
    if (!(header.feature_bits[id / 64] >> (id % 64) & 1)) continue;
    const std::optional<Buffer> entry = sections.read({entry_offset, sizeof(Section)});
    entry_offset = saturating_add(entry_offset, sizeof(Section));
    if (std::optional<Buffer> body =
            entry ? sections.read(load<Section>(entry->data())) : std::nullopt) {
      input.header.features[id] = std::move(*body);
      continue;
    }
    input.damage.dropped_features.push_back(id);
    // The bit alone tells how to read the records.
    if (id == feature::kCompressed || id == feature::kDirFormat) input.header.features[id] = {};
  }
}

void read_file_format(const std::shared_ptr<io::InputFile>& file, Bytes start, u64 header_size,
                      Input& input) {
  FileHeader header;
  const size_t known_size = header_size == kHeaderSizeWithoutFeatures ? header_size : sizeof header;
  if (header_size < known_size) throw Error(input.name, sizeof(u64), "the header's size is wrong");
  if (start.size() < known_size) throw Error(input.name, start.size(), "the header is cut short");
  std::memcpy(static_cast<void*>(&header), start.data(), known_size);
  SectionReader sections(file->file());
  read_events(sections, header, input);

  const u64 file_size = file->file().size();
  if (header.data.offset < known_size || header.data.offset > file_size) {
    throw Error(input.name, offsetof(FileHeader, data), "the records are cut off or misplaced");
  }
  // perf writes the size last of all.
  input.damage.recorder_killed = header.data.size == 0;
  Range records =
      Range::sized(header.data.offset, header.data.size ? header.data.size : UINT64_MAX);
  input.damage.cut_short = header.data.size != 0 && records.end > file_size;
  records.intersect({0, file_size});
  input.segments.push_back({file, records});
  read_features(sections, header, input);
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

void read_pipe_format(const std::shared_ptr<io::InputFile>& file, Bytes bytes, Input& input) {
  // Other records can come between the header's, but samples cannot come before their events.
  constexpr u64 kLookAhead = 4 * kMiB;
  u64 kept_from = kPipeHeaderSize;
  u64 offset = kPipeHeaderSize;
  while (const std::optional<Record> record = parse_record(bytes.subspan(offset))) {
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
  input.segments.push_back({file, {kept_from, file->file().size()}});
  narrow_attrs(input.header.events);
}

}  // namespace

void read_header(const std::shared_ptr<io::InputFile>& file, Input& input) {
  const io::MappedBytes mapped(file->file(),
                               {0, std::min(file->file().size(), kLargestPipeHeader)});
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
