#include "jitdump/dump.h"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

#include "base/limits.h"
#include "base/read_ahead.h"
#include "base/text.h"
#include "base/zone_walk.h"
#include "jitdump/quirks.h"
#include "jitdump/records.h"

namespace jitinject::jitdump {
namespace {

constexpr u64 kZoneSize = 2 * kMiB;
constexpr u32 kMostLineRecords = (1 << 30) - 1;

// By its header's time, our agent means that nothing else has had the address since the JVM began.
u64 time_of(const Record& record, const Header& header) {
  return header.has_known_additions() && record.time() == header.time ? 0 : record.time();
}

}  // namespace

// The records of one zone.
struct Dump::Part {
  struct LineRecord {
    u64 offset;
    u64 address;
    u64 first_line_address;
  };

  u64 end = 0;
  std::vector<CodeLoad> loads;  // `unwind` counts within this part
  std::vector<LineRecord> lines;
  std::vector<u64> unwinds;
  bool unwind_is_pending = false;  // The last of `unwinds` awaits its load.
  u64 unwind_bytes = 0;
  bool has_shared_unwinds = false;
  bool has_moves = false;
  Health health;
  Range times;

  void add(const Record& record, const Header& header) {
    if (record.id == kLoad || record.id == kMove) {
      add_load(record, header);
    } else if (record.id == kDebugInfo && record.line_count() > 0) {
      lines.push_back(
          {record.offset, record.described_address(), record.fields.u64_at(kDebugInfoSize)});
    } else if (record.id == kDebugInfo && header.has_known_additions()) {
      lines.push_back({record.offset, 0, 0});
      times.include(Range::sized(record.time(), 1));
      for_each_method(record, [&](u64 offset, u64 address) {
        loads.push_back(
            {address, time_of(record, header), offset, kInterpretedSize, header.pid, 0, true});
      });
    } else if (record.id == kUnwindingInfo) {
      // V8 writes one for every function, nearly all without frames.
      unwind_is_pending = record.eh_frame_size() > 0;
      if (!unwind_is_pending) return;
      unwinds.push_back(record.offset);
      unwind_bytes += record.eh_frame_size();
      has_shared_unwinds |= record.eh_frame({}).is_shared;
    }
  }

  void add_load(const Record& record, const Header& header) {
    const bool is_move = record.id == kMove;
    const u32 unwind = !is_move && std::exchange(unwind_is_pending, false) ? unwinds.size() : 0;
    const std::string_view name = is_move ? "" : record.name();
    if (record.code_size() > limits::kFunctionSize || name.size() > limits::kNameSize) {
      ++health.oversized_loads;
      return;
    }
    has_moves |= is_move;
    times.include(Range::sized(record.time(), 1));
    loads.push_back({record.code_address(), time_of(record, header), record.offset,
                     static_cast<u32>(record.code_size()), record.pid(), 0, false,
                     !name.empty() && name.back() >= '0' && name.back() <= '9', unwind});
  }
};

bool has_magic(Bytes start) {
  if (start.size() < sizeof(u32)) return false;
  const u32 magic = load<u32>(start.data());
  return magic == kMagic || magic == __builtin_bswap32(kMagic);
}

Header read_header(Bytes dump, const std::string& name) {
  if (!has_magic(dump)) throw Error(name, "not a jitdump");
  if (dump.size() < kHeaderSize) throw Error(name, dump.size(), "cut short within its header");
  // Every byte that is no UTF-8 becomes U+FFFD, and a header's times and pids have some.
  if (const std::string_view start = as_text(dump.first(kHeaderSize));
      start.find("\xef\xbf\xbd") != start.rfind("\xef\xbf\xbd")) {
    throw Error(name, "ruined by being converted as text; copy it again as a binary file");
  }
  // The version is not checked: the specification says 2, perf takes 0 and 1, and all are alike.
  const Fields fields{dump, load<u32>(dump.data()) != kMagic};
  return {.size = fields.u32_at(8),
          .machine = fields.u32_at(12),
          .pad = fields.u32_at(16),
          .pid = fields.u32_at(20),
          .time = fields.u64_at(24),
          .claims_cycles = (fields.u64_at(32) & 1) != 0,
          .swapped = fields.swapped};
}

Dump::Dump(Bytes bytes, const Header& header, const std::function<void(Range)>& done_with)
    : header_(header), fields_{bytes, header_.swapped} {
  const bool size_is_sound = header_.size >= kHeaderSize && header_.size <= kPageSize;
  const u64 first = std::min<u64>(size_is_sound ? header_.size : kHeaderSize, bytes.size());
  std::vector<Part> parts = walk_zones<Part>(
      {first, bytes.size()}, kZoneSize,
      [&](Range zone) {
        const std::optional<u64> start = find_record(fields_, zone.begin, zone.end);
        if (!start) done_with(zone);
        return start;
      },
      [&](u64 start, u64 zone_end) {
        Part part = parse_zone(start, zone_end);
        done_with({start, part.end});
        return part;
      });

  join(parts);
  attach_lines(parts);
  if (std::ranges::any_of(parts, &Part::has_shared_unwinds)) share_unwind_records();
  if (std::ranges::any_of(parts, &Part::has_moves)) follow_moves();
  has_lines_ = !line_records_.empty() &&
               std::ranges::any_of(loads_, [](const CodeLoad& load) { return load.lines != 0; });
}

Dump::Part Dump::parse_zone(u64 start, u64 zone_end) const {
  const u64 size = fields_.bytes.size();
  Part part;
  ReadAhead read_ahead(fields_.bytes);
  u64 offset = start;
  std::optional<Record> record = record_at(fields_, offset);
  while (offset < zone_end) {
    if (record) {
      read_ahead.passed(offset, record->fields.bytes.size());
      const std::optional<Record> next = record_at(fields_, record->end());
      const bool is_followed = next || record->end() == size;
      // A record that others start inside was torn by a second writer.
      if (is_followed || !find_record(fields_, offset + 1, record->end())) {
        // What looks like padding may be the end of a name, lost to the damage that follows.
        const bool is_doubtful =
            !is_followed && record->id == kLoad && !record->is_certain && record->end() % 8 != 0;
        if (!is_doubtful) part.add(*record, header_);
        offset = record->end();
        record = next;
        continue;
      }
    }
    const u64 resume = find_record(fields_, offset + 1, size).value_or(size);
    (resume == size ? part.health.cut_bytes : part.health.damaged_bytes) += resume - offset;
    part.unwind_is_pending = false;
    offset = resume;
    record = record_at(fields_, offset);
  }
  part.end = offset;
  return part;
}

void Dump::join(std::vector<Part>& parts) {
  std::vector<size_t> first_loads;
  std::vector<u32> first_unwinds;
  size_t count = 0;
  for (const Part& part : parts) {
    first_loads.push_back(std::exchange(count, count + part.loads.size()));
    first_unwinds.push_back(unwind_records_.size());
    unwind_records_.insert(unwind_records_.end(), part.unwinds.begin(), part.unwinds.end());
    health_.damaged_bytes += part.health.damaged_bytes;
    health_.cut_bytes += part.health.cut_bytes;
    health_.oversized_loads += part.health.oversized_loads;
    times_.include(part.times);
    unwind_bytes_ += part.unwind_bytes;
  }

  loads_ = BigArray<CodeLoad>(count);
  parallel_for(parts.size(), [&](size_t index) {
    size_t next = first_loads[index];
    for (CodeLoad load : std::exchange(parts[index].loads, {})) {
      if (load.unwind) load.unwind += first_unwinds[index];
      loads_[next++] = load;
    }
  });
  for (size_t index = 1; index < parts.size(); ++index) {
    const size_t first = first_loads[index];
    if (parts[index - 1].unwind_is_pending && first < count && !loads_[first].unwind) {
      loads_[first].unwind = first_unwinds[index];
    }
  }
}

// Lines go to the next load of their address, not simply the next load: the JVM's threads
// interleave.
void Dump::attach_lines(const std::vector<Part>& parts) {
  std::vector<Part::LineRecord> records;
  for (const Part& part : parts)
    records.insert(records.end(), part.lines.begin(), part.lines.end());
  if (records.empty()) return;

  LineBiasDetector detector(header_);
  std::unordered_map<u64, u32> waiting;
  for (CodeLoad& load : loads_) {
    for (size_t next = line_records_.size();
         next < records.size() && records[next].offset < load.record; ++next) {
      line_records_.push_back(records[next].offset);
      waiting[records[next].address] = line_records_.size();
    }
    if (load.is_interpreted) load.lines = line_records_.size() & kMostLineRecords;  // its table
    if (waiting.empty() || load.is_interpreted) continue;
    if (const auto found = waiting.find(load.address); found != waiting.end()) {
      load.lines = found->second & kMostLineRecords;
      detector.add_table(
          static_cast<i64>(records[load.lines - 1].first_line_address - load.address));
      waiting.erase(found);
    }
  }
  line_bias_ = detector.bias();
}

// LLVM writes one unwind record for a module, and then a load for each of its functions.
void Dump::share_unwind_records() {
  constexpr u64 kUsualFdeSize = 32;  // A function with two names needs its FDE twice.
  u32 shared = 0;
  for (CodeLoad& load : loads_) {
    if (const std::optional<Record> own = annex(unwind_records_, load.unwind, kUnwindingInfo)) {
      shared = own->eh_frame({}).is_shared ? load.unwind : 0;
    } else if (shared) {
      load.unwind = shared;
      unwind_bytes_ += kUsualFdeSize;
    }
  }
}

// A MOVE gives both the old address and the code index. Prefer the address: indexes repeat in a
// file that was reused.
void Dump::follow_moves() {
  struct Origin {
    u32 load;
    u64 code_index;
  };
  std::unordered_map<u64, std::optional<Origin>> by_address;
  std::unordered_map<u64, std::optional<Origin>> by_index;
  origins_.resize(loads_.size());
  for (u32 number = 0; number < loads_.size(); ++number) {
    CodeLoad& load = loads_[number];
    origins_[number] = number;
    const std::optional<Record> record =
        load.is_interpreted ? std::nullopt : record_at(fields_, load.record);
    if (!record || (record->id != kLoad && record->id != kMove)) continue;
    const u64 index = record->code_index();
    if (record->id == kLoad) {
      by_address[load.address] = by_index[index] = Origin{number, index};
      continue;
    }

    std::optional<Origin> origin = by_address[record->moved_from()];
    if ((!origin || origin->code_index != index) && by_index[index]) origin = by_index[index];
    if (!origin) {
      load.size = 0;  // Its LOAD was lost, and with it the name.
      continue;
    }
    by_address[load.address] = origin;
    origins_[number] = origin->load;
    const CodeLoad& loaded = loads_[origin->load];
    load = {load.address, load.time,    loaded.record, loaded.size,
            load.pid,     loaded.lines, false,         loaded.name_ends_in_digit,
            loaded.unwind};
    if (const std::optional<Record> unwind = annex(unwind_records_, load.unwind, kUnwindingInfo))
      unwind_bytes_ += std::min(unwind->eh_frame_size(), limits::kCopiesOfMovedFunction);
  }
}

std::optional<Record> Dump::annex(const std::vector<u64>& offsets, u32 number, u32 id) const {
  const std::optional<Record> record =
      number ? record_at(fields_, offsets[number - 1]) : std::nullopt;
  return record && record->id == id ? record : std::nullopt;
}

std::optional<Inlining::Method> Dump::interpreted_method(const CodeLoad& load) const {
  const std::optional<Record> table = annex(line_records_, load.lines, kDebugInfo);
  return table ? method_at(*table, load.record) : std::nullopt;
}

Inlining Dump::inlining(const CodeLoad& load) const {
  if (!header_.has_known_additions()) return {};
  if (load.is_interpreted) {
    const std::optional<Inlining::Method> method = interpreted_method(load);
    return method ? Inlining{{*method}} : Inlining();
  }
  std::optional<Record> lines = annex(line_records_, load.lines, kDebugInfo);
  return lines ? read_inlining(take_additions(*lines)) : Inlining();
}

std::optional<Contents> Dump::contents(const CodeLoad& load) const {
  if (load.is_interpreted) {
    const std::optional<Inlining::Method> method = interpreted_method(load);
    if (!method) return std::nullopt;
    return Contents{method->symbol, {}, load.address, {}, text_bytes(method->file)};
  }
  const std::optional<Record> record = record_at(fields_, load.record);
  if (!record || record->id != kLoad || record->code_size() != load.size) return std::nullopt;
  Contents contents{record->name(), record->code(), record->code_address(), {}, {}};
  if (const std::optional<Record> unwind = annex(unwind_records_, load.unwind, kUnwindingInfo)) {
    contents.eh_frame = unwind->eh_frame(Range::sized(contents.original_address, load.size));
  }
  if (const std::optional<Record> lines = annex(line_records_, load.lines, kDebugInfo)) {
    contents.line_entries = lines->fields.bytes.subspan(kDebugInfoSize);
  }
  return contents;
}

void Dump::read_lines(const CodeLoad& load, u64 bias, std::vector<SourceLine>& rows) const {
  rows.clear();
  std::optional<Record> lines = annex(line_records_, load.lines, kDebugInfo);
  const std::optional<Contents> code = lines ? contents(load) : std::nullopt;
  if (!lines || !code || load.is_interpreted) return;
  if (header_.is_from_our_agent()) take_additions(*lines);
  read_line_table(*lines, code->name, Range::sized(code->original_address + bias, load.size), rows);
  if (!header_.is_from_our_agent()) mend_lines(code->name, rows);
  if (!rows.empty() && rows.back().offset >= load.size)
    std::erase_if(rows, [&](const SourceLine& row) { return row.offset >= load.size; });

  std::string_view written;
  std::string_view path;
  for (SourceLine& row : rows) {
    if (!is_same_text(row.file, written)) {
      path = written = row.file;
      // perf would take the first colon of a URL for the end of the file's name.
      if (const std::optional<std::string> named = path_in_file_url(written))
        path = paths_.keep(*named);
    }
    row.file = path;
  }
}

}  // namespace jitinject::jitdump
