// The first pass: finds every record, cuts the recording into chunks, and collects what is not
// a sample. A position is an offset into all the segments' records, laid end to end.
#pragma once

#include <map>
#include <variant>
#include <vector>

#include "base/error.h"
#include "base/string_pool.h"
#include "model/process.h"
#include "perfdata/input.h"
#include "perfdata/sideband.h"
#include "perfdata/unpacker.h"

namespace jitinject::recording {

// Whole records, few enough to stay in a core's cache while they are read, changed and written.
struct Chunk {
  const io::InputFile* file = nullptr;
  u64 offset = 0;
  Range positions;
  u64 latest_time = 0;
  u64 time_of_synthesized = 0;  // for its records of time 0, if it is of a later piece and has any

  // Calls visit(record, offset_in_chunk) for what Recording::read() gave.
  template <class Visit>
  void for_each_record(Bytes records, const Visit& visit) const {
    if (perfdata::for_each_record(records, visit) != records.size())
      throw Error(file->name(), "the file changed while being read");
  }
};

struct MmapEvent {
  model::MappingId mapping = 0;
};
struct ForkEvent {
  u32 parent_pid = 0;
  u32 parent_tid = 0;
  bool starts_process = false;  // and not just a thread
  bool is_synthesized = false;
};
struct CommEvent {
  std::string_view name;
  bool is_exec = false;
};

struct ExitEvent {};

struct Ksymbol {
  Range range;
  u64 time = 0;
  std::string_view name;  // empty if the code is gone from then on
};

struct TaskEvent {
  u32 pid = 0;
  u32 tid = 0;
  u64 time = 0;
  model::InsertionPoint after;
  std::variant<MmapEvent, ForkEvent, CommEvent, ExitEvent> what;
};

// The samples of one file of a recording that was joined from pieces.
struct PieceSamples {
  std::string_view file;
  u64 count = 0;
  Range times;
};

struct Scan {
  std::vector<Chunk> chunks;
  std::vector<TaskEvent> events;  // in time order
  u64 births = 0;                 // the forks and execs of processes among them
  std::vector<model::Mapping> mappings;
  std::vector<model::Mapping> kernel_mappings;
  std::vector<Ksymbol> ksymbols;
  std::map<u32, Range> sample_times;  // by pid
  u64 samples = 0;
  std::vector<u64> samples_by_event;
  // These two leave out the times that perf made up.
  Range times;         // of all records that have one
  Range sampled_span;  // from the first sample to the last
  // Before it come only the recorder's descriptions of what already existed.
  u64 preamble_end = UINT64_MAX;
  std::vector<PieceSamples> pieces;  // empty unless it was joined
  u64 lost_records = 0;
  u64 lost_samples = 0;
  std::optional<perfdata::TimeConversion> time_conversion;
  bool has_aux_trace = false;
  bool has_deferred_chains = false;
  bool has_switch_records = false;
  std::vector<std::pair<u32, Range>> target_maps;  // the THREAD_MAP and CPU_MAP records
  const io::InputFile* cut_short = nullptr;

  u64 size() const { return chunks.empty() ? 0 : chunks.back().positions.end; }
};

// Whether perf will sort the records by time. If not, it takes them as they come, and then a
// record's position serves as its time throughout the model.
bool is_timed(const perfdata::Decoder& decoder);

// Throws, blaming `name`, for more forks and execs than the limit.
void require_few_births(u64 count, const std::string& name);

// Names, paths and build ids go into `texts`.
Scan scan(const perfdata::Input& input, const perfdata::Decoder& decoder, StringPool& texts,
          Passes& passes);
// Does perfdata::finish_opening() too, for a compressed recording of one segment. The result is the
// same as of one after the other.
Scan decompress_and_scan(perfdata::Input& input, StringPool& texts, Passes& passes);
// Of records at this position that are in no file. Its events are not sorted.
Scan scan(const perfdata::Stretch& stretch, u64 position, const perfdata::Decoder& decoder,
          StringPool& texts);

// Adds the part that comes next. After the last, sort_events().
void merge(Scan part, Scan& whole);
void sort_events(Scan& whole);

}  // namespace jitinject::recording
