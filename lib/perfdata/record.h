// Where a record begins and ends, whatever its type.
#pragma once

#include <optional>

#include "base/cursor.h"
#include "perfdata/format.h"

namespace jitinject::perfdata {

constexpr size_t kRecordHeaderSize = sizeof(perf_event_header);

struct Record {
  Record() = default;
  Record(u32 its_type, u16 its_misc, Bytes its_bytes, u64 its_payload_size)
      : type(its_type), misc(its_misc), bytes(its_bytes), payload_size(its_payload_size) {}

  u32 type = 0;
  u16 misc = 0;
  Bytes bytes;           // header and body
  u64 payload_size = 0;  // Trace data follows its record without counting in the header's size.

  Bytes body() const { return bytes.subspan(kRecordHeaderSize); }
  u64 extent() const { return saturating_add(bytes.size(), payload_size); }
  u16 cpu_mode() const { return misc & PERF_RECORD_MISC_CPUMODE_MASK; }
  bool is_from_guest() const { return cpu_mode() >= PERF_RECORD_MISC_GUEST_KERNEL; }
  bool is_from_kernel() const { return type < record_type::kFirstUser; }
  bool is_compressed() const {
    return type == record_type::kCompressed || type == record_type::kCompressed2;
  }
};

inline bool is_plausible(const perf_event_header& header) {
  const bool is_aligned = header.size % 8 == 0 || header.type >= record_type::kFirstUser;
  return header.type > 0 && header.type < record_type::kLimit && header.size >= kRecordHeaderSize &&
         is_aligned;
}

// The record at the front of `bytes`, or nothing if that is cut short or is no record.
// Its payload may lie beyond `bytes`.
inline std::optional<Record> parse_record(Bytes bytes) {
  if (bytes.size() < kRecordHeaderSize) return std::nullopt;
  const auto header = load<perf_event_header>(bytes.data());
  if (!is_plausible(header) || header.size > bytes.size()) return std::nullopt;

  u64 payload_size = 0;
  if (header.type == record_type::kTracingData || header.type == record_type::kAuxtrace)
      [[unlikely]] {
    Cursor body(bytes.first(header.size).subspan(kRecordHeaderSize));
    payload_size = header.type == record_type::kAuxtrace ? body.read<u64>() : body.read<u32>();
    if (!body.ok()) return std::nullopt;
  }
  return std::optional<Record>(std::in_place, header.type, header.misc, bytes.first(header.size),
                               payload_size);
}

// Tells why parse_record() gave nothing: true for damage, false for a record that is cut short.
inline bool is_damaged(Bytes bytes) {
  if (bytes.size() < kRecordHeaderSize) return false;
  const auto header = load<perf_event_header>(bytes.data());
  return !is_plausible(header) || header.size <= bytes.size();
}

// Calls visit(record, offset) for the whole records at the front of `bytes`, and returns their
// size.
template <class Visit>
size_t for_each_record(Bytes bytes, const Visit& visit) {
  size_t offset = 0;
  while (const std::optional<Record> record = parse_record(bytes.subspan(offset))) {
    if (record->extent() > bytes.size() - offset) break;
    visit(*record, offset);
    offset += record->extent();
  }
  return offset;
}

// Where a record probably starts, judged by a run of plausible headers at a multiple of `step`.
std::optional<size_t> guess_record_start(Bytes bytes, size_t step);

// Appends a record of this body, padded to 8 bytes. Returns false, and appends nothing, if it is
// too large for a record.
bool append_record(Buffer& out, u32 type, u16 misc, Bytes body);

}  // namespace jitinject::perfdata
