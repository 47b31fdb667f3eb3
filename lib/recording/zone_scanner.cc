#include "recording/zone_scanner.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/image_signature.h"
#include "base/read_ahead.h"

namespace jitinject::recording {
namespace {

using perfdata::Record;
namespace record_type = perfdata::record_type;

constexpr u64 kChunkSize = 256 * kKiB;

// The kernel's names for memory that no file on disk backs.
constexpr std::array<std::string_view, 9> kAnonymousPrefixes{
    "//anon", "[anon",  "/memfd:", "/dev/zero",  "/anon_hugepage",
    "/SYSV",  "[heap]", "[stack",  "/dev/ashmem"};

model::Mapping::Kind kind_of(const perfdata::MmapRecord& map) {
  using Kind = model::Mapping::Kind;
  const std::string_view path = map.path;
  const std::string_view file_name = path.substr(path.rfind('/') + 1);
  if (as_text(map.build_id).ends_with(kBuildIdSignature) ||
      (file_name.starts_with("jitted-") && file_name.ends_with(".so"))) {
    return Kind::kJitImage;
  }
  // A JIT's memfd is shared with the view that it writes through. A loader maps a segment of one.
  const bool is_segment = !map.shared && (map.file_offset != 0 || !map.build_id.empty());
  if (path.starts_with(model::kMemfdPrefix) && is_segment) return Kind::kFile;
  const auto starts_path = [&](std::string_view prefix) { return path.starts_with(prefix); };
  return path.empty() || std::ranges::any_of(kAnonymousPrefixes, starts_path) ? Kind::kAnonymous
                                                                              : Kind::kFile;
}

}  // namespace

ZoneScanner::ZoneScanner(const perfdata::Decoder& decoder, const perfdata::Segment& segment,
                         std::string_view name, u64 first_position, u64 time_of_synthesized,
                         StringPool& texts)
    : decoder_(decoder),
      segment_(segment),
      name_(name),
      texts_(texts),
      position_bias_(first_position - segment.range.begin),
      time_of_synthesized_(time_of_synthesized),
      is_timed_(is_timed(decoder)) {
  scan_.samples_by_event.resize(decoder.layouts().size());
}

Zone ZoneScanner::run(Bytes bytes, u64 start, u64 zone_end) && {
  return std::move(*this).finish(walk(bytes, start, zone_end));
}

u64 ZoneScanner::walk(Bytes bytes, u64 start, u64 until) {
  const u64 end = segment_.range.end;
  ReadAhead read_ahead(bytes);
  u64 offset = start;
  chunk_start_ = std::min(chunk_start_, start);
  while (offset < until) {
    const Bytes rest = bytes.subspan(offset - start);
    const std::optional<Record> record = perfdata::parse_record(rest);
    if (!record || record->extent() > end - offset) [[unlikely]] {
      // A killed recorder can leave anything behind its last record.
      if (!record && perfdata::is_damaged(rest) && !segment_.may_end_in_junk) {
        fail(offset, "not a valid record");
      }
      scan_.cut_short = segment_.file.get();
      break;
    }
    read_ahead.passed(offset - start, record->bytes.size());
    visit(*record, offset);
    offset += record->extent();
    if (offset - chunk_start_ >= kChunkSize) close_chunk(offset);
  }
  return offset;
}

Zone ZoneScanner::finish(u64 offset) && {
  close_chunk(offset);
  flush_samples();
  return {scan_.cut_short ? segment_.range.end : offset, std::move(scan_)};
}

void ZoneScanner::fail(u64 offset, std::string_view cause) const {
  throw Error(name_, offset, cause);
}

void ZoneScanner::close_chunk(u64 end) {
  const u64 begin = std::exchange(chunk_start_, end);
  if (begin >= end) return;
  scan_.times.include({earliest_time_, latest_time_ + 1});
  scan_.chunks.push_back({segment_.file.get(),
                          begin,
                          {begin + position_bias_, end + position_bias_},
                          std::exchange(latest_time_, 0),
                          std::exchange(has_synthesized_, false) ? time_of_synthesized_ : 0});
}

void ZoneScanner::visit(const Record& record, u64 offset) {
  if (!record.is_from_kernel()) {
    visit_user_record(record, offset);
    return;
  }
  const perfdata::EventLayout* layout = decoder_.layout_of(record);
  if (!layout) fail(offset, "a record is too short, or belongs to no event");
  const bool is_sample = record.type == PERF_RECORD_SAMPLE;
  perfdata::SampleId id = perfdata::Decoder::sample_id_of(record, *layout);
  const u64 position = offset + position_bias_;
  const bool is_untimed = id.time == 0 && !is_sample;
  if (is_untimed) [[unlikely]] {
    id.time = time_of_synthesized_;
    has_synthesized_ = true;
  }
  if (is_sample || id.time != 0) scan_.preamble_end = std::min(scan_.preamble_end, position);
  if (id.time != 0 && !perfdata::is_made_up(id.time)) {
    earliest_time_ = std::min(earliest_time_, id.time);
    latest_time_ = std::max(latest_time_, id.time);
  }

  const u64 time = is_timed_ ? id.time : position;
  if (is_sample || record.type == record_type::kCallchainDeferred) {
    scan_.samples_by_event[layout->index] += is_sample ? 1 : 0;
    if (is_sample && !perfdata::is_made_up(time)) [[likely]] {
      if (id.pid != pid_) flush_samples();
      pid_ = id.pid;
      pid_times_ = {std::min(pid_times_.begin, time), std::max(pid_times_.end, time)};
    } else {
      scan_.has_deferred_chains |= !is_sample;
      scan_.sample_times[id.pid].include(Range::sized(std::min(time, UINT64_MAX - 1), 1));
    }
    return;
  }
  const Bytes body = record.body().first(record.body().size() - layout->trailer_size);
  // perf leaves the trailer of a record that it makes all zeros. Joining pieces keeps its pid.
  const bool is_synthesized =
      (is_timed_ && is_untimed) || (id.pid == 0 && record.type != PERF_RECORD_FORK);
  if (!visit_sideband(record, body, time, {position + record.bytes.size(), id.time},
                      is_synthesized)) {
    fail(offset, fmt::format("a record of type {} is damaged", record.type));
  }
}

void ZoneScanner::flush_samples() {
  const auto [first, last] = std::exchange(pid_times_, kNoTimes);
  if (first > last) return;
  scan_.sample_times[pid_].include({first, last + 1});
  scan_.sampled_span.include({first, last + 1});
}

bool ZoneScanner::visit_sideband(const Record& record, Bytes body, u64 time,
                                 model::InsertionPoint after, bool is_synthesized) {
  switch (record.type) {
    case PERF_RECORD_MMAP:
    case PERF_RECORD_MMAP2: {
      const auto map = perfdata::parse_mmap(record, body);
      if (map && !record.is_from_guest()) add_mapping(record, *map, time, after, is_synthesized);
      return map.has_value();
    }
    case PERF_RECORD_COMM: {
      const auto comm = perfdata::parse_comm(record, body);
      if (!comm) return false;
      add_event({comm->pid, comm->tid, time, after, CommEvent{kept(comm->name), comm->is_exec}});
      scan_.births += comm->is_exec ? 1 : 0;
      return true;
    }
    case PERF_RECORD_FORK: {
      const auto fork = perfdata::parse_fork(record, body);
      if (fork) add_fork(*fork, time, after, is_synthesized);
      return fork.has_value();
    }
    case PERF_RECORD_EXIT: {
      const auto exit = perfdata::parse_fork(record, body);
      if (exit && exit->pid == exit->tid)
        add_event({exit->pid, exit->tid, time, after, ExitEvent{}});
      return exit.has_value();
    }
    case PERF_RECORD_KSYMBOL: {
      const auto symbol = perfdata::parse_ksymbol(body);
      if (symbol && !symbol->range.empty() && !record.is_from_guest())
        scan_.ksymbols.push_back(
            {symbol->range, time, kept(symbol->is_unregister ? "" : symbol->name)});
      return symbol.has_value();
    }
    case PERF_RECORD_LOST:
      scan_.lost_records += perfdata::lost_count(record, body);
      return true;
    case PERF_RECORD_SWITCH:
    case PERF_RECORD_SWITCH_CPU_WIDE:
      scan_.has_switch_records = true;
      return perfdata::has_sound_body(record, body);
    case PERF_RECORD_LOST_SAMPLES:
      scan_.lost_samples += perfdata::lost_count(record, body);
      return true;
    default:
      return perfdata::has_sound_body(record, body);
  }
}

void ZoneScanner::add_event(const TaskEvent& event) {
  if (keeps_events_) scan_.events.push_back(event);
}

// Most records repeat the text before, which spares them the pool's lock.
std::string_view ZoneScanner::kept(std::string_view text) {
  if (text.empty()) return "";
  if (text != last_text_) last_text_ = texts_.keep(text);
  return last_text_;
}

void ZoneScanner::add_fork(const perfdata::ForkRecord& fork, u64 time, model::InsertionPoint after,
                           bool is_synthesized) {
  // Older releases of perf mark what they synthesize only by its time.
  const ForkEvent forked{fork.parent_pid, fork.parent_tid,
                         fork.pid == fork.tid && fork.pid != fork.parent_pid,
                         fork.is_synthesized || is_synthesized};
  add_event({fork.pid, fork.tid, time, after, forked});
  scan_.births += forked.starts_process ? 1 : 0;
}

void ZoneScanner::add_mapping(const Record& record, const perfdata::MmapRecord& map, u64 time,
                              model::InsertionPoint after, bool is_synthesized) {
  const model::Mapping::Kind kind = kind_of(map);
  const model::Mapping mapping{
      .range = map.range,
      .file_offset = map.file_offset,
      .time = time,
      .path = kept(map.path),
      .build_id = text_bytes(kept(as_text(map.build_id))),
      .device = map.device,
      .inode = map.inode,
      .generation = map.generation,
      .kind = kind,
      // Stock perf inject puts a file's mode where its protection belongs.
      .executable = map.executable || kind == model::Mapping::Kind::kJitImage,
      .shared = map.shared,
      .is_synthesized = is_synthesized,
      .record = {after.position - record.bytes.size(), after.position}};
  if (record.cpu_mode() == PERF_RECORD_MISC_KERNEL) {
    scan_.kernel_mappings.push_back(mapping);
  } else {
    const auto id = static_cast<model::MappingId>(scan_.mappings.size());
    add_event({map.pid, map.tid, time, after, MmapEvent{id}});
    scan_.mappings.push_back(mapping);
  }
}

void ZoneScanner::visit_user_record(const Record& record, u64 offset) {
  if (record.is_compressed()) fail(offset, "a compressed record, though the header announces none");
  if (!perfdata::has_sound_body(record, record.body())) {
    fail(offset, fmt::format("a record of type {} is damaged", record.type));
  }
  if (record.type == record_type::kTimeConv) {
    scan_.time_conversion = perfdata::parse_time_conversion(record.body());
  }
  if (record.type == record_type::kThreadMap || record.type == record_type::kCpuMap)
    scan_.target_maps.emplace_back(record.type,
                                   Range::sized(offset + position_bias_, record.bytes.size()));
  scan_.has_aux_trace |=
      record.type == record_type::kAuxtrace || record.type == record_type::kAuxtraceInfo;
}

}  // namespace jitinject::recording
