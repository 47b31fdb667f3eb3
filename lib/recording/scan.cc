#include "recording/scan.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/limits.h"
#include "base/text.h"
#include "base/zone_walk.h"
#include "io/mapped_bytes.h"
#include "perfdata/compression.h"
#include "recording/zone_scanner.h"

namespace jitinject::recording {
namespace {

constexpr u64 kZoneSize = 8 * kMiB;

// Each zone is freed as it goes in, so that nothing is held twice.
void merge_all(std::vector<Zone>& zones, Scan& whole) {
  size_t events = 0;
  size_t mappings = 0;
  for (const Zone& zone : zones) {
    events += zone.scan.events.size();
    mappings += zone.scan.mappings.size();
  }
  if (whole.events.empty()) {
    whole.events.reserve(events);
    whole.mappings.reserve(mappings);
  }
  for (Zone& zone : zones) merge(std::move(zone.scan), whole);
}

PieceSamples samples_in(const perfdata::Segment& segment, std::span<const Zone> zones) {
  PieceSamples piece{segment.file->name()};
  for (const Zone& zone : zones) {
    for (const u64 count : zone.scan.samples_by_event) piece.count += count;
    piece.times.include(zone.scan.sampled_span);
  }
  return piece;
}

std::optional<u64> guess_start(const perfdata::Segment& segment, Range zone) {
  // Records are multiples of 8, bar some of perf's own, which only a pipe has among the others.
  Buffer bytes(std::min(4 * perfdata::kMaxRecordSize, segment.range.end - zone.begin));
  segment.file->read_at(zone.begin, bytes);
  std::optional<size_t> offset = perfdata::guess_record_start(bytes, 8);
  if (!offset) offset = perfdata::guess_record_start(bytes, 1);
  return offset && *offset < zone.size() ? std::optional(zone.begin + *offset) : std::nullopt;
}

// Holds the forks and execs against their limit. Keeping that many takes gigabytes and seconds. So
// a first scan that meets very many only counts them, and a second follows if they are within it.
class Births {
 public:
  explicit Births(const perfdata::Input& input) : name_(input.name) {}

  void require_few() const { require_few_births(count_, name_); }

  void before(ZoneScanner& scanner) const {
    require_few();
    if (are_only_counted()) scanner.drop_events();
  }
  Zone after(Zone zone) {
    count_ += zone.scan.births;
    return zone;
  }

  bool are_only_counted() const { return is_first_scan_ && count_ > kMany; }
  void begin_second_scan() {
    is_first_scan_ = false;
    count_ = 0;
  }

 private:
  static constexpr u64 kMany = u64{1} << 20;

  std::string name_;
  std::atomic<u64> count_ = 0;
  bool is_first_scan_ = true;
};

Scan scan_segments(const perfdata::Input& input, const perfdata::Decoder& decoder,
                   StringPool& texts, Births& births, Passes& passes) {
  u64 total = 0;
  for (const perfdata::Segment& segment : input.segments) total += segment.range.size();
  passes.begin("scan", total);

  Scan whole;
  whole.samples_by_event.resize(decoder.layouts().size());
  for (const perfdata::Segment& segment : input.segments) {
    const u64 first_position = whole.size();
    // Each piece describes again, with time 0, the processes and mappings that exist when it
    // begins. In a later piece that is true only from the end of the one before.
    const u64 time_of_synthesized =
        segment.is_of_later_piece && is_timed(decoder) ? whole.times.end : 0;
    const u64 pages_lost = io::MappedBytes::pages_lost();
    std::vector<Zone> zones = walk_zones<Zone>(
        segment.range, kZoneSize, [&](Range zone) { return guess_start(segment, zone); },
        [&](u64 start, u64 zone_end) {
          passes.advance(zone_end - start);
          ZoneScanner scanner(decoder, segment, segment.file->name(), first_position,
                              time_of_synthesized, texts);
          births.before(scanner);
          const io::MappedBytes mapped = segment.file->map(
              {start, std::min(segment.range.end, zone_end + perfdata::kMaxRecordSize)});
          return births.after(std::move(scanner).run(mapped.bytes(), start, zone_end));
        });
    if (io::MappedBytes::pages_lost() != pages_lost) {
      throw Error(segment.file->name(), "the file shrank while being read");
    }
    if (input.is_joined) whole.pieces.push_back(samples_in(segment, zones));
    merge_all(zones, whole);
  }
  return whole;
}

Scan complete(Scan whole, const perfdata::Input& input, const perfdata::Decoder& decoder,
              StringPool& texts, Births& births, Passes& passes) {
  births.require_few();
  if (births.are_only_counted()) {
    whole = {};
    births.begin_second_scan();
    whole = scan_segments(input, decoder, texts, births, passes);
  }
  whole.preamble_end = std::min(whole.preamble_end, whole.size());
  sort_events(whole);
  return whole;
}

}  // namespace

void require_few_births(u64 count, const std::string& name) {
  if (count <= limits::kBirths) return;
  throw Error(name,
              fmt::format("more forks and execs than the limit of {}", grouped(limits::kBirths)));
}

bool is_timed(const perfdata::Decoder& decoder) {
  return std::ranges::all_of(decoder.layouts(), [](const perfdata::EventLayout& layout) {
    return layout.time && layout.attr.sample_id_all;
  });
}

Scan scan(const perfdata::Input& input, const perfdata::Decoder& decoder, StringPool& texts,
          Passes& passes) {
  Births births(input);
  Scan first = scan_segments(input, decoder, texts, births, passes);
  return complete(std::move(first), input, decoder, texts, births, passes);
}

Scan decompress_and_scan(perfdata::Input& input, StringPool& texts, Passes& passes) {
  perfdata::Input described = input;
  drop_damaged_features(described);
  const perfdata::Decoder decoder(described.header, input.name);
  const perfdata::Segment unpacked{nullptr, Range::everything()};
  const std::string name = perfdata::Unpacker::name_of_unpacked(input.segments.front());

  // Zone by zone, for the chunks to be the same as in a file.
  std::vector<Zone> zones;
  std::optional<ZoneScanner> scanner(std::in_place, decoder, unpacked, name, 0, 0, texts);
  u64 offset = 0;
  Births births(input);
  const auto scan_stretch = [&](const perfdata::Stretch& stretch) {
    for (const u64 end = offset + stretch.records.size(); offset < end;) {
      const u64 zone_end = align_down(offset, kZoneSize) + kZoneSize;
      offset =
          scanner->walk(Bytes(stretch.records).last(end - offset), offset, std::min(end, zone_end));
      if (offset < zone_end) continue;
      zones.push_back(births.after(std::move(*scanner).finish(offset)));
      births.before(scanner.emplace(decoder, unpacked, name, 0, 0, texts));
    }
  };
  perfdata::ZstdStream stream;
  decompress_records(input, stream, passes, scan_stretch);
  drop_damaged_features(input);

  passes.begin("scan");
  zones.push_back(births.after(std::move(*scanner).finish(offset)));
  Scan whole;
  whole.samples_by_event.resize(decoder.layouts().size());
  merge_all(zones, whole);
  for (Chunk& chunk : whole.chunks) chunk.file = input.segments.front().file.get();
  return complete(std::move(whole), input, decoder, texts, births, passes);
}

Scan scan(const perfdata::Stretch& stretch, u64 position, const perfdata::Decoder& decoder,
          StringPool& texts) {
  const perfdata::Segment segment{nullptr, Range::sized(stretch.offset, stretch.records.size())};
  return ZoneScanner(decoder, segment, stretch.file, position, 0, texts)
      .run(stretch.records, segment.range.begin, segment.range.end)
      .scan;
}

}  // namespace jitinject::recording
