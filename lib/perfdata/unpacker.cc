#include "perfdata/unpacker.h"

#include <algorithm>

#include "base/append.h"
#include "base/error.h"

namespace jitinject::perfdata {
namespace {

bool is_damaged_start(Bytes bytes) { return !parse_record(bytes) && is_damaged(bytes); }

// Gives `bytes` to take(), which uses the whole records at their front and returns their size. Only
// a record that is cut in two is put together in `partial`, and the others go straight on.
template <class Take>
void pass_on_records(Bytes bytes, Buffer& partial, const Take& take) {
  constexpr size_t kStep = 4 * kKiB;
  while (!partial.empty() && !bytes.empty()) {
    const size_t had = partial.size();
    append_bytes(partial, bytes.first(std::min(bytes.size(), kStep)));
    const size_t used = take(partial);
    bytes = bytes.subspan((used > 0 ? used : partial.size()) - had);
    if (used > 0) partial.clear();
  }
  append_bytes(partial, bytes.subspan(take(bytes)));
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
  while (feed_block_from_file(end, passes)) {
  }
}

bool Unpacker::feed_block_from_file(u64 end, Passes& passes) {
  const u64 next = packed_offset_ + packed_.size();
  if (next >= end || has_met_junk_) return false;
  block_.resize(std::min(256 * kKiB, end - next));
  segment_.file->read_at(next, block_);
  feed(block_);
  passes.advance(block_.size());
  return true;
}

void Unpacker::feed(Bytes bytes) {
  if (has_met_junk_) return;
  pass_on_records(bytes, packed_, [&](Bytes records) {
    const size_t used = for_each_record(records, [&](const Record& record, size_t at) {
      if (stream_ && record.is_compressed()) {
        decode(record, packed_offset_ + at);
      } else {
        emit({record.bytes.data(), record.extent()});
      }
    });
    packed_offset_ += used;
    return used;
  });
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
  pass_on_records(decoded, partial_, [&](Bytes records) { return emit(records); });
  // Trace data is never compressed, so nothing larger than a record can be pending.
  if (is_damaged_start(partial_) || partial_.size() > kMaxRecordSize)
    fail(offset, "a compressed record holds something other than records");
}

size_t Unpacker::emit(Bytes bytes) {
  size_t copied = 0;
  const auto copy_up_to = [&](size_t end) {
    ready_.records.reserve(kStretchSize + kMaxRecordSize);
    append_bytes(ready_.records, bytes.subspan(copied, end - copied));
    copied = end;
  };
  copy_up_to(for_each_record(bytes, [&](const Record& record, size_t at) {
    const size_t end = at + record.extent();
    if (ready_.records.size() + (end - copied) < kStretchSize) return;
    copy_up_to(end);
    end_stretch();
  }));
  return copied;
}

void Unpacker::end_stretch() {
  std::string file = ready_.file;
  const u64 end = ready_.offset + ready_.records.size();
  take_(ready_);
  ready_.records.clear();
  ready_.file = std::move(file);
  ready_.offset = end;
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
