#include "perfdata/sideband.h"

#include <sys/mman.h>

#include <algorithm>

#include "base/append.h"

namespace jitinject::perfdata {
namespace {

constexpr size_t kIdentitySize = 24;

template <class T>
std::optional<T> if_whole(const Cursor& cursor, const T& parsed) {
  return cursor.ok() ? std::optional(parsed) : std::nullopt;
}

}  // namespace

std::optional<MmapRecord> parse_mmap(const Record& record, Bytes body) {
  Cursor cursor(body);
  MmapRecord map;
  map.pid = cursor.read<u32>();
  map.tid = cursor.read<u32>();
  const u64 start = cursor.read<u64>();
  map.range = Range::sized(start, cursor.read<u64>());
  map.file_offset = cursor.read<u64>();
  map.executable = !(record.misc & PERF_RECORD_MISC_MMAP_DATA);
  if (record.type == PERF_RECORD_MMAP2) {
    Cursor identity(cursor.take(kIdentitySize));
    if (record.misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
      const u8 length = identity.read<u32>();
      map.build_id = identity.take(length);
    } else {
      map.device = identity.read<u64>();
      map.inode = identity.read<u64>();
      map.generation = identity.read<u64>();
    }
    if (!identity.ok()) cursor.fail();
    map.executable = cursor.read<u32>() & PROT_EXEC;
    map.shared = cursor.read<u32>() & MAP_SHARED;
  }
  map.path = cursor.read_c_string();
  // Shared anonymous memory goes by these names, which is all that a plain MMAP has.
  map.shared |= map.path == "/dev/zero (deleted)" || map.path.starts_with("/SYSV");
  return if_whole(cursor, map);
}

void append_mmap(Buffer& out, const Decoder& decoder, const MmapRecord& map, u64 time) {
  Buffer body;
  append<u32>(body, map.pid);
  append<u32>(body, map.tid);
  append<u64>(body, map.range.begin);
  append<u64>(body, map.range.size());
  append<u64>(body, map.file_offset);
  const size_t identity_end = body.size() + kIdentitySize;
  append<u32>(body, map.build_id.size());
  append_bytes(body, map.build_id);
  body.resize(identity_end);
  append<u32>(body, map.executable ? PROT_READ | PROT_EXEC : PROT_NONE);
  append<u32>(body, MAP_PRIVATE);
  append_c_string(body, map.path);
  pad_to(body, 8);
  decoder.append_trailer(body, {map.pid, map.tid, time});

  u16 misc = PERF_RECORD_MISC_USER;
  if (!map.build_id.empty()) misc |= PERF_RECORD_MISC_MMAP_BUILD_ID;
  if (!map.executable) misc |= PERF_RECORD_MISC_MMAP_DATA;
  append_record(out, PERF_RECORD_MMAP2, misc, body);
}

std::optional<CommRecord> parse_comm(const Record& record, Bytes body) {
  Cursor cursor(body);
  const CommRecord comm{cursor.read<u32>(), cursor.read<u32>(), cursor.read_c_string(),
                        (record.misc & PERF_RECORD_MISC_COMM_EXEC) != 0};
  return if_whole(cursor, comm);
}

std::optional<ForkRecord> parse_fork(const Record& record, Bytes body) {
  Cursor cursor(body);
  const ForkRecord fork{cursor.read<u32>(), cursor.read<u32>(), cursor.read<u32>(),
                        cursor.read<u32>(), (record.misc & PERF_RECORD_MISC_FORK_EXEC) != 0};
  return if_whole(cursor, fork);
}

std::optional<KsymbolRecord> parse_ksymbol(Bytes body) {
  Cursor cursor(body);
  const u64 address = cursor.read<u64>();
  const u32 size = cursor.read<u32>();
  cursor.skip(sizeof(u16));  // its type
  const bool is_unregister = cursor.read<u16>() & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER;
  return if_whole(
      cursor, KsymbolRecord{Range::sized(address, size), cursor.read_c_string(), is_unregister});
}

u64 lost_count(const Record& record, Bytes body) {
  // These are the samples that the user's `perf record --filter` dropped.
  if (record.type == PERF_RECORD_LOST_SAMPLES && record.misc & kMiscLostSamplesBpf) return 0;
  Cursor cursor(body);
  if (record.type == PERF_RECORD_LOST) cursor.skip(sizeof(u64));  // the event's id
  return cursor.read<u64>();
}

u64 TimeConversion::to_time(u64 cycles) const {
  __extension__ using u128 = unsigned __int128;
  const u64 unwrapped = base_cycles + ((cycles - base_cycles) & mask);
  return zero + static_cast<u64>(u128{unwrapped} * multiplier >> shift);
}

std::optional<TimeConversion> parse_time_conversion(Bytes body) {
  Cursor cursor(body);
  TimeConversion conversion{cursor.read<u64>(), cursor.read<u64>(), cursor.read<u64>()};
  if (cursor.remaining() > 0) {
    const u64 base_cycles = cursor.read<u64>();
    const u64 mask = cursor.read<u64>();
    const bool has_zero = cursor.read<u8>();
    const bool counter_is_short = cursor.read<u8>();
    if (!has_zero) return std::nullopt;
    if (counter_is_short) {
      conversion.base_cycles = base_cycles;
      conversion.mask = mask;
    }
  }
  if (conversion.multiplier == 0 || conversion.shift >= 64) return std::nullopt;
  return if_whole(cursor, conversion);
}

bool has_sound_body(const Record& record, Bytes body) {
  Cursor cursor(body);
  switch (record.type) {
    case PERF_RECORD_NAMESPACES:
      cursor.skip(2 * sizeof(u32));
      cursor.take_array(cursor.read<u64>(), sizeof(perf_ns_link_info));
      break;
    case record_type::kIdIndex:
      cursor.take_array(cursor.read<u64>(), 4 * sizeof(u64));
      break;
    case record_type::kThreadMap:
      cursor.take_array(cursor.read<u64>(), 3 * sizeof(u64));
      break;
    case record_type::kEventUpdate:
      cursor.skip(2 * sizeof(u64));
      break;
    default:
      break;
  }
  return cursor.ok();
}

}  // namespace jitinject::perfdata
