#include "perfdata/compression.h"

#include <zstd.h>
#include <zstd_errors.h>

#include <algorithm>

#include "base/append.h"
#include "base/error.h"
#include "base/exhaustion.h"
#include "base/parallel.h"
#include "io/decompressor.h"
#include "io/spool.h"
#include "perfdata/record.h"

namespace jitinject::perfdata {
namespace {

// perf decodes each record into a buffer of the size that the feature names, and loses the rest.
constexpr size_t kMaxExpandedSize = 256 * kKiB;
constexpr size_t kBatchSize = 1 * kMiB;

// The recorder writes one endless frame, which --switch-output even continues from file to file.
// So it has to be decoded in order. An inner record may
// straddle two outer ones, with plain records between: it takes effect where its last byte arrives.
class Unpacker {
 public:
  Unpacker(const Segment& segment, Damage& damage, ZstdStream& stream)
      : segment_(segment),
        damage_(damage),
        stream_(stream),
        spool_(segment.file->name() + " (decompressed)") {}

  Segment unpack(Passes& passes) && {
    Buffer packed;
    u64 offset = segment_.range.begin;
    for (u64 next = offset; next < segment_.range.end && !is_damaged_start(packed);) {
      const size_t carried = packed.size();
      const size_t size = std::min<u64>(kBatchSize, segment_.range.end - next);
      packed.resize(carried + size);
      segment_.file->read_at(next, MutableBytes(packed).subspan(carried));
      next += size;
      const size_t used = for_each_record(packed, [&](const Record& record, size_t at) {
        take(record, Bytes(packed).subspan(at, record.extent()), offset + at);
      });
      packed.erase(packed.begin(), packed.begin() + static_cast<ptrdiff_t>(used));
      offset += used;
      passes.advance(size);
    }
    if (is_damaged_start(packed) && !damage_.recorder_killed) fail(offset, "not a valid record");
    damage_.cut_short |= !packed.empty() || !partial_.empty();
    spool_.append(ready_);
    const u64 size = spool_.size();
    return {std::make_shared<io::InputFile>(std::move(spool_).finish()),
            {0, size},
            segment_.may_end_in_junk};
  }

 private:
  static bool is_damaged_start(Bytes bytes) { return !parse_record(bytes) && is_damaged(bytes); }

  [[noreturn]] void fail(u64 offset, std::string_view cause) const {
    throw Error(segment_.file->name(), offset, cause);
  }

  void take(const Record& record, Bytes with_payload, u64 offset) {
    if (!record.is_compressed()) {
      emit(with_payload);
      return;
    }
    Cursor cursor(record.body());
    const Bytes data =
        record.type == record_type::kCompressed2 ? cursor.take(cursor.read<u64>()) : cursor.rest();
    if (!cursor.ok()) fail(offset, "a compressed record is shorter than it claims");
    if (std::exchange(is_first_, false)) {
      continues_stream_ = !io::Decompressor::starts_zstd_frame(data);
      if (!continues_stream_) stream_ = io::Decompressor::zstd(segment_.file->name());
    }
    if (!stream_) refuse_continuation("bad zstd data: it starts within a frame");
    try {
      decode(data, offset);
    } catch (const Error& error) {
      if (continues_stream_) refuse_continuation(error.cause());
      throw;
    }
  }

  [[noreturn]] void refuse_continuation(std::string_view cause) const {
    throw Error(segment_.file->name(),
                std::string(cause) +
                    ". `perf record -z --switch-output` writes one zstd stream, so "
                    "give all its files, under their own names");
  }

  void decode(Bytes data, u64 offset) {
    stream_->feed(data, [&](Bytes decoded) {
      append_bytes(partial_, decoded);
      const size_t whole = for_each_record(partial_, [](const Record&, size_t) {});
      emit(Bytes(partial_).first(whole));
      partial_.erase(partial_.begin(), partial_.begin() + static_cast<ptrdiff_t>(whole));
      // Trace data is never compressed, so nothing larger than a record can be pending.
      if (is_damaged_start(partial_) || partial_.size() > kMaxRecordSize) {
        fail(offset, "a compressed record holds something other than records");
      }
    });
  }

  void emit(Bytes records) {
    append_bytes(ready_, records);
    if (ready_.size() < kBatchSize / 4) return;
    spool_.append(ready_);
    ready_.clear();
  }

  const Segment& segment_;
  Damage& damage_;
  ZstdStream& stream_;
  io::Spool spool_;
  bool is_first_ = true;
  bool continues_stream_ = false;
  Buffer partial_;
  Buffer ready_;
};

}  // namespace

void decompress_records(Input& input, ZstdStream& stream, Passes& passes) {
  u64 total = 0;
  for (const Segment& segment : input.segments) total += segment.range.size();
  passes.begin("decompress", total);
  std::vector<Damage> damages(input.segments.size(), input.damage);
  parallel_for(input.segments.size(), [&](size_t index) {
    ZstdStream own;  // With --threads, each file has a stream of its own.
    Unpacker unpacker(input.segments[index], damages[index],
                      input.segments.size() == 1 ? stream : own);
    input.segments[index] = std::move(unpacker).unpack(passes);
  });
  input.damage.cut_short |= std::ranges::any_of(damages, &Damage::cut_short);
}

Compressor::Compressor(int level) : level_(level), context_(ZSTD_createCCtx(), ZSTD_freeCCtx) {
  if (!context_) throw OutOfMemory();
}

void Compressor::compress(Bytes records, Buffer& out) {
  // perf's own records stay outside, as the recorder leaves them: it reads some from the file.
  size_t run_start = 0;
  for_each_record(records, [&](const Record& record, size_t offset) {
    if (record.is_from_kernel() || record.type == record_type::kFinishedRound) return;
    compress_run(records.subspan(run_start, offset - run_start), out);
    append_bytes(out, records.subspan(offset, record.extent()));
    run_start = offset + record.extent();
  });
  compress_run(records.subspan(run_start), out);
}

void Compressor::compress_run(Bytes run, Buffer& out) {
  size_t slice_limit = kMaxExpandedSize;
  while (!run.empty()) {
    const Bytes slice = run.first(std::min(run.size(), slice_limit));
    const size_t start = out.size();
    out.resize(start + kMaxRecordSize);
    const MutableBytes frame = MutableBytes(out).subspan(start + kRecordHeaderSize);
    const size_t size = ZSTD_compressCCtx(context_.get(), frame.data(), frame.size(), slice.data(),
                                          slice.size(), level_);
    if (ZSTD_getErrorCode(size) == ZSTD_error_dstSize_tooSmall) {
      slice_limit = slice.size() / 2;
      out.resize(start);
      continue;
    }
    if (ZSTD_isError(size)) throw Error("zstd", ZSTD_getErrorName(size));
    out.resize(start + kRecordHeaderSize + size);
    store<perf_event_header>(&out[start],
                             {record_type::kCompressed, 0, static_cast<u16>(out.size() - start)});
    run = run.subspan(slice.size());
  }
}

Buffer Compressor::feature(int level) {
  constexpr u32 kZstd = 1;
  Buffer body;
  append<u32>(body, 0);  // version
  append<u32>(body, kZstd);
  append<i32>(body, level);
  append<u32>(body, 0);  // the ratio, which a pipe's writer cannot know either
  append<u32>(body, kMaxExpandedSize + align_up(kMaxRecordSize, kPageSize));
  return body;
}

int Compressor::max_level() { return ZSTD_maxCLevel(); }

}  // namespace jitinject::perfdata
