#include "perfdata/writer.h"

#include <algorithm>
#include <array>

#include "base/append.h"
#include "base/error.h"
#include "perfdata/build_ids.h"
#include "perfdata/record.h"

namespace jitinject::perfdata {
namespace {

// perf never sends these as feature records, and its reader is not ready for them.
constexpr std::array kFileOnlyFeatures{
    feature::kTracingData, feature::kBuildId, feature::kBranchStack, feature::kAuxtrace,
    feature::kStat,        feature::kCache,   feature::kDirFormat,   feature::kHybridTopology};

// The id that ends the list is the first that the reader does not know. perf 6.1 and 6.12 abort
// on a higher one, and cannot read the attrs of a perf that has more features anyway.
constexpr u64 kOldestEndMarker = 32;

bool append_feature_record(Buffer& out, u64 id, Bytes feature_body) {
  // Not padded: perf tells from a feature's size whether it has the fields of later releases.
  const u64 size = kRecordHeaderSize + sizeof id + feature_body.size();
  if (size > kMaxRecordSize) return false;
  append<perf_event_header>(out, {record_type::kFeature, 0, static_cast<u16>(size)});
  append<u64>(out, id);
  append_bytes(out, feature_body);
  return true;
}

Buffer pipe_preamble(const Header& header, const std::string& name) {
  Buffer out;
  append_bytes(out, text_bytes(kMagic));
  append<u64>(out, kPipeHeaderSize);
  for (const Event& event : header.events) {
    Buffer body = event.attr_bytes;
    append_bytes(body, array_bytes(event.ids));
    if (!append_record(out, record_type::kAttr, 0, body)) {
      throw Error(name, "an event has too many ids for pipe format; write to a file");
    }
  }

  u64 end_marker = kOldestEndMarker;
  for (const auto& [id, body] : header.features) {
    if (body.empty() || std::ranges::count(kFileOnlyFeatures, id)) continue;
    // One that is too large for a record is left out. They only describe the machine.
    if (append_feature_record(out, id, body)) end_marker = std::max<u64>(end_marker, id + 1);
  }
  append_feature_record(out, end_marker, {});

  if (const Bytes formats = header.feature(feature::kTracingData); !formats.empty()) {
    const u64 padded_size = align_up(formats.size(), 8);
    append_record(out, record_type::kTracingData, 0, object_bytes(padded_size));
    append_bytes(out, formats);
    out.resize(out.size() + padded_size - formats.size());
  }
  append_build_id_records(out, header.feature(feature::kBuildId));
  return out;
}

Buffer file_preamble(const Header& header, FileHeader& file_header) {
  Buffer out(sizeof(FileHeader));
  Buffer attrs;
  for (const Event& event : header.events) {
    append_bytes(attrs, event.attr_bytes);
    append<Section>(attrs, {out.size(), array_bytes(event.ids).size()});
    append_bytes(out, array_bytes(event.ids));
  }
  file_header.magic = load<u64>(text_bytes(kMagic).data());
  file_header.size = sizeof(FileHeader);
  file_header.attr_size = attrs.size() / header.events.size();
  file_header.attrs = {out.size(), attrs.size()};
  append_bytes(out, attrs);
  file_header.data.offset = out.size();
  return out;
}

}  // namespace

Writer::Writer(const io::File& file, Format format, const Header& header)
    : file_(file), format_(format), has_aux_index_(header.features.contains(feature::kAuxtrace)) {
  const Buffer preamble = format == Format::kPipe ? pipe_preamble(header, file.name())
                                                  : file_preamble(header, file_header_);
  file_.write(preamble);
  offset_ = preamble.size();
}

void Writer::expect(u64 size) const {
  if (format_ == Format::kFile) file_.reserve(offset_ + size);
}

void Writer::write(Bytes records) {
  if (has_aux_index_) {
    for_each_record(records, [&](const Record& record, size_t at) {
      if (record.type == record_type::kAuxtrace) {
        aux_records_.push_back({offset_ + at, record.bytes.size()});
      }
    });
  }
  // Linux gives a file larger folios if its writes end at round offsets, and those cost it less.
  constexpr u64 kRound = 128 * kKiB;
  offset_ += records.size();
  if (const size_t beyond = offset_ % kRound; beyond <= records.size()) {
    file_.write(held_back_, records.first(records.size() - beyond));
    held_back_.clear();
    records = records.last(beyond);
  }
  append_bytes(held_back_, records);
}

void Writer::flush() { file_.write(std::exchange(held_back_, {})); }

void Writer::finish(const Header& header) {
  // A size of 0 would tell perf that the recorder was killed.
  if (format_ == Format::kFile && offset_ == file_header_.data.offset) {
    Buffer empty_round;
    append_record(empty_round, record_type::kFinishedRound, 0, {});
    write(empty_round);
  }
  flush();
  if (format_ == Format::kPipe) return;
  file_header_.data.size = offset_ - file_header_.data.offset;

  Buffer table;
  Buffer bodies;
  const u64 bodies_offset = offset_ + (header.features.size() * sizeof(Section));
  for (const auto& [id, body] : header.features) {
    const size_t start = bodies.size();
    if (id == feature::kAuxtrace) {
      // The one feature that holds offsets into the records.
      append<u64>(bodies, aux_records_.size());
      for (const Section& record : aux_records_) append<Section>(bodies, record);
    } else {
      append_bytes(bodies, body);
    }
    append<Section>(table, {bodies_offset + start, bodies.size() - start});
    file_header_.feature_bits[id / 64] |= u64{1} << (id % 64);
  }
  append_bytes(table, bodies);
  file_.write(table);
  file_.resize(offset_ + table.size());
  file_.write_at(0, object_bytes(file_header_));
}

}  // namespace jitinject::perfdata
