#include "perfdata/unpacker.h"

#include <algorithm>

#include "base/append.h"
#include "base/error.h"

namespace jitinject::perfdata {
namespace {

bool is_damaged_start(Bytes bytes) { return !parse_record(bytes) && is_damaged(bytes); }

void drop_front(Buffer& buffer, size_t size) {
  buffer.erase(buffer.begin(), buffer.begin() + static_cast<ptrdiff_t>(size));
}

}  // namespace

Unpacker::Unpacker(const Segment& segment, ZstdStream* stream, TakeStretch take)
    : segment_(segment),
      stream_(stream),
      take_(std::move(take)),
      packed_offset_(segment.range.begin),
      ready_{{},
             stream ? name_of_unpacked(segment) : segment.file->name(),
             stream ? 0 : segment.range.begin} {}

void Unpacker::feed_from_file(u64 end, Passes& passes) {
  Buffer block;
  for (u64 next = segment_.range.begin; next < end && !has_met_junk_; next += block.size()) {
    block.resize(std::min(256 * kKiB, end - next));
    segment_.file->read_at(next, block);
    feed(block);
    passes.advance(block.size());
  }
}

void Unpacker::feed(Bytes bytes) {
  if (has_met_junk_) return;
  append_bytes(packed_, bytes);
  const size_t used = for_each_record(packed_, [&](const Record& record, size_t at) {
    if (stream_ && record.is_compressed()) {
      decode(record, packed_offset_ + at);
    } else {
      emit(record);
    }
  });
  drop_front(packed_, used);
  packed_offset_ += used;
  has_met_junk_ = is_damaged_start(packed_);
  if (has_met_junk_ && !segment_.may_end_in_junk) fail(packed_offset_, "not a valid record");
}

void Unpacker::finish(Damage& damage) {
  damage.cut_short |= !packed_.empty() || !partial_.empty();
  if (!ready_.records.empty()) end_stretch();
}

void Unpacker::decode(const Record& record, u64 offset) {
  Cursor cursor(record.body());
  const Bytes data =
      record.type == record_type::kCompressed2 ? cursor.take(cursor.read<u64>()) : cursor.rest();
  if (!cursor.ok()) fail(offset, "a compressed record is shorter than it claims");
  ZstdStream& stream = *stream_;
  if (std::exchange(is_first_, false)) {
    continues_stream_ = !io::Decompressor::starts_zstd_frame(data);
    if (!continues_stream_) stream = io::Decompressor::zstd(segment_.file->name());
  }
  if (!stream) refuse_continuation("bad zstd data: it starts within a frame");
  try {
    stream->feed(data, [&](Bytes decoded) { take_decoded(decoded, offset); });
  } catch (const Error& error) {
    if (continues_stream_) refuse_continuation(error.cause());
    throw;
  }
}

void Unpacker::take_decoded(Bytes decoded, u64 offset) {
  append_bytes(partial_, decoded);
  drop_front(partial_,
             for_each_record(partial_, [&](const Record& record, size_t) { emit(record); }));
  // Trace data is never compressed, so nothing larger than a record can be pending.
  if (is_damaged_start(partial_) || partial_.size() > kMaxRecordSize)
    fail(offset, "a compressed record holds something other than records");
}

void Unpacker::emit(const Record& record) {
  ready_.records.reserve(kStretchSize + kMaxRecordSize);
  append_bytes(ready_.records, {record.bytes.data(), record.extent()});
  if (ready_.records.size() >= kStretchSize) end_stretch();
}

void Unpacker::end_stretch() {
  Stretch next{{}, ready_.file, ready_.offset + ready_.records.size()};
  take_(std::exchange(ready_, std::move(next)));
}

void Unpacker::fail(u64 offset, std::string_view cause) const {
  throw Error(segment_.file->name(), offset, cause);
}

void Unpacker::refuse_continuation(std::string_view cause) const {
  throw Error(segment_.file->name(),
              std::string(cause) +
                  ". `perf record -z --switch-output` writes one zstd stream, so "
                  "give all its files, under their own names");
}

}  // namespace jitinject::perfdata
