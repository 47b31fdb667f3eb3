#include "perfdata/pieces.h"

#include <cstring>

#include "base/append.h"
#include "perfdata/build_ids.h"
#include "perfdata/decoder.h"

namespace jitinject::perfdata {
namespace {

// CLOCK_DATA, which -k adds, has the nanosecond at which perf started, and so tells any two runs
// apart. Without it, take only files that are meant to have siblings.
bool can_vouch_for_pieces(const Header& header) {
  const auto switches = [](const std::string& word) { return word.starts_with("--switch-o"); };
  return !header.feature(feature::kClockData).empty() ||
         std::ranges::any_of(header.command_line(), switches);
}

// Within a boot, the kernel never gives out an event id twice. The piece that perf was writing
// when it was killed has no features, and goes by its ids alone.
bool are_of_one_run(const Header& a, const Header& b) {
  const auto is_same = [](const Event& x, const Event& y) {
    return !x.ids.empty() && x.ids == y.ids && x.attr_bytes.size() == y.attr_bytes.size() &&
           x.attr().sample_type == y.attr().sample_type && x.attr().config == y.attr().config;
  };
  const auto agrees = [&](u32 id) {
    return a.feature(id).empty() || b.feature(id).empty() ||
           std::ranges::equal(a.feature(id), b.feature(id));
  };
  return std::ranges::equal(a.events, b.events, is_same) &&
         std::ranges::all_of(std::array{feature::kClockData, feature::kHostname, feature::kCmdline},
                             agrees) &&
         (can_vouch_for_pieces(a) || can_vouch_for_pieces(b));
}

// perf ends a piece's name with the time of day, once it is finished.
bool is_named_earlier(const Input& a, const Input& b) {
  if (a.damage.recorder_killed != b.damage.recorder_killed) return b.damage.recorder_killed;
  return strverscmp(std::filesystem::path(a.name).filename().c_str(),
                    std::filesystem::path(b.name).filename().c_str()) < 0;
}

// The time of the first record that has one, or else UINT64_MAX.
u64 first_time_in(const Input& input) {
  constexpr u64 kLargestPreamble = 64 * kMiB;
  const Decoder decoder(input.header, input.name);
  for (const Segment& segment : input.segments) {
    const io::MappedBytes mapped = segment.file->map(
        Range::sized(segment.range.begin, std::min(segment.range.size(), kLargestPreamble)));
    for (Bytes rest = mapped.bytes(); const std::optional<Record> record = parse_record(rest);) {
      const EventLayout* layout = record->is_from_kernel() ? decoder.layout_of(*record) : nullptr;
      if (const u64 time = layout ? Decoder::sample_id_of(*record, *layout).time : 0) return time;
      rest = rest.subspan(std::min<u64>(record->extent(), rest.size()));
    }
  }
  return UINT64_MAX;
}

// Two files that begin at the same time are copies, and so cannot both be pieces of one recording.
void add_in_time_order(Pieces files, std::vector<Pieces>& runs) {
  std::multimap<u64, Input*> by_time;
  for (Input& file : files) by_time.emplace(files.size() > 1 ? first_time_in(file) : 0, &file);
  const size_t first_run = runs.size();
  size_t copy = 0;
  u64 last_time = UINT64_MAX;
  for (const auto& [time, file] : by_time) {
    copy = time == std::exchange(last_time, time) && time != UINT64_MAX ? copy + 1 : 0;
    if (first_run + copy == runs.size()) runs.emplace_back();
    runs[first_run + copy].push_back(std::move(*file));
  }
}

void merge_features(Header& whole, const Header& piece) {
  std::map<u32, Buffer> merged = piece.features;  // Those about BPF programs grow during a run.
  merged.insert(whole.features.begin(), whole.features.end());

  if (merged.contains(feature::kBuildId)) {
    const Bytes earlier = whole.feature(feature::kBuildId);
    merged[feature::kBuildId].assign(earlier.begin(), earlier.end());
    merge_build_ids(merged[feature::kBuildId], piece.feature(feature::kBuildId));
  }
  if (merged.contains(feature::kSampleTime)) {
    Range times;
    for (const Header* header : std::array<const Header*, 2>{&whole, &piece}) {
      const auto [first, last] = Cursor(header->feature(feature::kSampleTime)).read<Range>();
      if (last != 0) times.include({first, saturating_add(last, 1)});
    }
    merged[feature::kSampleTime].clear();
    append<Range>(merged[feature::kSampleTime], {times.begin, times.end - !times.empty()});
  }
  whole.features = std::move(merged);
}

}  // namespace

std::vector<Pieces> open_pieces(std::span<const std::string> paths, Passes& passes) {
  std::shared_ptr<const io::File> spool;
  const auto close = [&](Input& input) {
    if (paths.size() == 1) return;
    for (const Segment& segment : input.segments) segment.file->close(spool);
  };

  std::vector<Pieces> related;
  for (const std::string& path : paths) {
    Input input = begin_opening(path, passes);
    close(input);
    const auto run = std::ranges::find_if(related, [&](const Pieces& others) {
      return are_of_one_run(others.front().header, input.header);
    });
    (run == related.end() ? related.emplace_back() : *run).push_back(std::move(input));
  }

  std::vector<Pieces> runs;
  for (Pieces& files : related) {
    // Until they are decompressed, only their names tell their order.
    std::ranges::stable_sort(files, is_named_earlier);
    ZstdStream stream;
    for (Input& file : files) {
      finish_opening(file, stream, passes);
      close(file);
    }
    add_in_time_order(std::move(files), runs);
  }
  return runs;
}

void append_piece(Input& whole, const Input& piece) {
  whole.is_joined = true;
  whole.finished = std::max(whole.finished, piece.finished);
  for (const Segment& segment : piece.segments)
    whole.segments.emplace_back(segment).is_of_later_piece = true;
  for (const std::filesystem::path& folder : piece.folders) {
    if (!std::ranges::count(whole.folders, folder)) whole.folders.push_back(folder);
  }
  // A piece that has lost its tracepoints' formats calls them raw events.
  if (!whole.header.features.contains(feature::kTracingData) &&
      piece.header.features.contains(feature::kTracingData))
    whole.header.events = piece.header.events;
  merge_features(whole.header, piece.header);
  if (!whole.damage.any()) whole.damage = piece.damage;
}

}  // namespace jitinject::perfdata
