// The records other than samples that we read or write. Each parser gives nothing for a record
// that is too short; `body` leaves out the header and the trailer.
#pragma once

#include <optional>
#include <string_view>

#include "base/range.h"
#include "perfdata/decoder.h"

namespace jitinject::perfdata {

struct MmapRecord {
  u32 pid = 0;
  u32 tid = 0;
  Range range;
  u64 file_offset = 0;
  std::string_view path;
  u64 device = 0;
  u64 inode = 0;
  u32 generation = 0;
  Bytes build_id;
  bool executable = true;
  bool shared = false;
};
std::optional<MmapRecord> parse_mmap(const Record& record, Bytes body);
// As an MMAP2 of user space.
void append_mmap(Buffer& out, const Decoder& decoder, const MmapRecord& map, u64 time);

struct CommRecord {
  u32 pid = 0;
  u32 tid = 0;
  std::string_view name;
  bool is_exec = false;
};
std::optional<CommRecord> parse_comm(const Record& record, Bytes body);

struct ForkRecord {
  u32 pid = 0;
  u32 parent_pid = 0;
  u32 tid = 0;
  u32 parent_tid = 0;
  bool is_synthesized = false;  // perf's note of a task that was there before it
};
// Also for an EXIT, which has the same fields.
std::optional<ForkRecord> parse_fork(const Record& record, Bytes body);

// Kernel code that comes and goes, such as a BPF program.
struct KsymbolRecord {
  Range range;
  std::string_view name;
  bool is_unregister = false;
};

std::optional<KsymbolRecord> parse_ksymbol(Bytes body);

// How many records a LOST or LOST_SAMPLES stands for.
u64 lost_count(const Record& record, Bytes body);

// From the CPU's cycle counter to perf's clock; see time_zero in <linux/perf_event.h>.
struct TimeConversion {
  u64 shift = 0;
  u64 multiplier = 0;
  u64 zero = 0;
  u64 base_cycles = 0;
  u64 mask = UINT64_MAX;

  u64 to_time(u64 cycles) const;
};
// Also nothing if the record says that no conversion is possible.
std::optional<TimeConversion> parse_time_conversion(Bytes body);

// Whether a record that we only pass on holds what perf will read from it.
bool has_sound_body(const Record& record, Bytes body);

}  // namespace jitinject::perfdata
