#pragma once

#include "perfdata/decoder.h"
#include "recording/scan.h"

namespace jitinject::recording {

struct Zone {
  u64 end = 0;
  Scan scan;
};

// Scans the records that start in one zone of a segment.
class ZoneScanner {
 public:
  ZoneScanner(const perfdata::Decoder& decoder, const perfdata::Segment& segment,
              std::string_view name, u64 first_position, u64 time_of_synthesized,
              StringPool& texts);

  // Forks and execs are then only counted.
  void drop_events() { keeps_events_ = false; }

  // `bytes` are the segment's from `start` on.
  Zone run(Bytes bytes, u64 start, u64 zone_end) &&;

  // Goes on from where the last call ended. Returns where the next record starts.
  u64 walk(Bytes bytes, u64 start, u64 until);

  Zone finish(u64 offset) &&;

 private:
  [[noreturn]] void fail(u64 offset, std::string_view cause) const;
  void close_chunk(u64 end);
  void visit(const perfdata::Record& record, u64 offset);
  void flush_samples();
  bool visit_sideband(const perfdata::Record& record, Bytes body, u64 time,
                      model::InsertionPoint after, bool is_synthesized);
  void add_event(const TaskEvent& event);
  std::string_view kept(std::string_view text);
  void add_fork(const perfdata::ForkRecord& fork, u64 time, model::InsertionPoint after,
                bool is_synthesized);
  void add_mapping(const perfdata::Record& record, const perfdata::MmapRecord& map, u64 time,
                   model::InsertionPoint after, bool is_synthesized);
  void visit_user_record(const perfdata::Record& record, u64 offset);

  const perfdata::Decoder& decoder_;
  const perfdata::Segment& segment_;
  std::string_view name_;
  StringPool& texts_;
  std::string_view last_text_;
  u64 position_bias_;
  u64 time_of_synthesized_;
  bool is_timed_;
  bool keeps_events_ = true;
  Scan scan_;
  u64 chunk_start_ = UINT64_MAX;
  u64 earliest_time_ = UINT64_MAX;
  u64 latest_time_ = 0;           // in this chunk
  bool has_synthesized_ = false;  // likewise
  // Samples come in runs of one process.
  u32 pid_ = 0;
  static constexpr Range kNoTimes{UINT64_MAX, 0};
  Range pid_times_ = kNoTimes;  // the last included
};

}  // namespace jitinject::recording
