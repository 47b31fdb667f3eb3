#include "perfdata/record.h"

#include <algorithm>

#include "base/append.h"

namespace jitinject::perfdata {
namespace {

// A word in a user stack can look like a record's header, but several in a row seldom do.
bool starts_plausible_run(Bytes bytes) {
  constexpr int kRunLength = 6;
  for (int count = 0; count < kRunLength; ++count) {
    const std::optional<Record> record = parse_record(bytes);
    if (!record || record->extent() > bytes.size()) return count > 1 && !is_damaged(bytes);
    if (count == 0 && (!record->is_from_kernel() || record->cpu_mode() == 0)) return false;
    bytes = bytes.subspan(record->extent());
  }
  return true;
}

}  // namespace

std::optional<size_t> guess_record_start(Bytes bytes, size_t step) {
  const size_t limit = std::min<size_t>(bytes.size(), 2 * kMaxRecordSize);
  for (size_t offset = 0; offset < limit; offset += step) {
    if (starts_plausible_run(bytes.subspan(offset))) return offset;
  }
  return std::nullopt;
}

bool append_record(Buffer& out, u32 type, u16 misc, Bytes body) {
  const u64 size = align_up(kRecordHeaderSize + body.size(), 8);
  if (size > kMaxRecordSize) return false;
  const size_t start = out.size();
  append<perf_event_header>(out, {type, misc, static_cast<u16>(size)});
  append_bytes(out, body);
  pad_to(out, 8, start);
  return true;
}

}  // namespace jitinject::perfdata
