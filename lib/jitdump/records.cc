#include "jitdump/records.h"

#include <dwarf.h>

#include <algorithm>

namespace jitinject::jitdump {
namespace {

// The format may gain record types, but a large id is damage.
constexpr u32 kIdLimit = 256;
constexpr u64 kMaxLoadPadding = 15;

bool check_load(Record& record) {
  const u64 size = record.fields.bytes.size();
  if (size <= kLoadSize || record.code_size() >= size - kLoadSize) return false;
  const u64 room = size - kLoadSize - record.code_size();
  const Bytes name_field = record.fields.bytes.subspan(kLoadSize, room);
  const size_t name_size = text_to_nul(name_field).size();
  record.is_certain = name_size + 1 == room;
  return name_size < name_field.size() && room - name_size - 1 <= kMaxLoadPadding;
}

bool check_sizes(Record& record) {
  const Fields& fields = record.fields;
  const u64 size = fields.bytes.size();
  switch (record.id) {
    case kLoad:
      return check_load(record);
    case kMove:
      record.is_certain = size == kMoveSize && record.code_address() != 0;
      return size >= kMoveSize;
    case kDebugInfo:
      return size >= kDebugInfoSize &&
             record.line_count() <= (size - kDebugInfoSize) / (kLineEntrySize + 1);
    case kUnwindingInfo:
      return size >= kUnwindingInfoSize && fields.u64_at(16) <= size - kUnwindingInfoSize &&
             fields.u64_at(24) <= fields.u64_at(16);
    default:
      return record.id < kIdLimit;
  }
}

// Junk can pass for a line or unwind record, so one is believed only if a load follows it.
// Loads with padding count when several follow one another.
bool leads_to_certainty(const Fields& dump, u64 offset) {
  constexpr int kLookAhead = 6;
  int padded_loads = 0;
  for (int step = 0; step < kLookAhead; ++step) {
    const std::optional<Record> record = record_at(dump, offset);
    if (!record || record->id > kUnwindingInfo) return false;
    if (record->is_certain && record->code_size() > 0) return true;
    offset = record->end();
    if (record->id == kLoad && (++padded_loads == 2 || offset == dump.bytes.size())) return true;
  }
  return false;
}

}  // namespace

Bytes Record::code() const {
  // Padding is meant to come between name and code (the first JVMTI agent did that, and perf takes
  // the code from the end). Bytes there that are not zeros are code, so the padding is after it.
  const Bytes rest = fields.bytes.subspan(kLoadSize + name().size() + 1);
  const Bytes between = rest.first(rest.size() - code_size());
  const bool is_padding = std::ranges::all_of(between, [](u8 byte) { return byte == 0; });
  return is_padding ? rest.last(code_size()) : rest.first(code_size());
}

EhFrame Record::eh_frame(Range code) const {
  const Bytes both = fields.bytes.subspan(kUnwindingInfoSize, fields.u64_at(16));
  const u64 header_size = fields.u64_at(24);
  const u64 after_code = code.begin + align_up(code.size(), 8);
  // .eh_frame_hdr starts with its version, 1, and three encodings. As a CIE's length, those bytes
  // would be far too large.
  const bool header_is_first =
      header_size >= sizeof(u32) && both[0] == 1 && load<u32>(both.data()) > both.size();
  if (!header_is_first) return {both.first(eh_frame_size()), after_code};

  // LLVM's header says where .eh_frame was, which there describes all of a module's functions.
  const bool is_absolute = both[1] == DW_EH_PE_sdata8 || both[1] == DW_EH_PE_udata8;
  if (is_absolute && header_size >= sizeof(u32) + sizeof(u64))
    return {both.last(eh_frame_size()), fields.u64_at(kUnwindingInfoSize + sizeof(u32)), true};
  return {both.last(eh_frame_size()), after_code + header_size};
}

std::optional<Record> record_at(const Fields& dump, u64 offset) {
  const u64 room = dump.bytes.size() - std::min<u64>(offset, dump.bytes.size());
  const u32 size = room < kRecordHeaderSize ? 0 : dump.u32_at(offset + 4);
  // Filled in where the caller has it: copying a record that was just written stalls the processor.
  std::optional<Record> record;
  if (size < kRecordHeaderSize || size > room) return record;
  record.emplace();
  record->id = dump.u32_at(offset);
  record->offset = offset;
  record->fields.bytes = dump.bytes.subspan(offset, size);
  record->fields.swapped = dump.swapped;
  if (!check_sizes(*record)) record.reset();
  return record;
}

std::optional<u64> find_record(const Fields& dump, u64 begin, u64 end) {
  for (u64 offset = begin; offset < end && offset + kRecordHeaderSize <= dump.bytes.size();
       ++offset) {
    const bool may_be_header =
        dump.u32_at(offset) <= kUnwindingInfo && dump.u32_at(offset + 4) != 0;
    if (may_be_header && leads_to_certainty(dump, offset)) return offset;
  }
  return std::nullopt;
}

}  // namespace jitinject::jitdump
