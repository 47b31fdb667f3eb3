#include "perfdata/compression.h"

#include <zstd.h>
#include <zstd_errors.h>

#include <algorithm>
#include <array>
#include <exception>
#include <functional>
#include <mutex>
#include <span>
#include <utility>
#include <vector>

#include "base/append.h"
#include "base/error.h"
#include "base/exhaustion.h"
#include "base/parallel.h"
#include "io/spool.h"
#include "perfdata/record.h"
#include "perfdata/unpacker.h"

namespace jitinject::perfdata {
namespace {

// perf decodes each record into a buffer of the size that the feature names, and loses the rest.
constexpr size_t kMaxExpandedSize = 256 * kKiB;

// Passes stretches from the worker that decodes them to one that stores them. Neither waits for the
// other to start, so one worker can be both.
class Relay {
 public:
  explicit Relay(WatchStretch store) : store_(std::move(store)) {}

  // For the decoder. If few bytes expand to many, it has to store them itself.
  void add(Stretch& stretch) {
    std::swap(latest_.stretches[latest_.count++], stretch);
    if (latest_.count == latest_.stretches.size()) hand_over();
  }

  void hand_over() {
    const std::scoped_lock lock(mutex_);
    store_earlier();
    std::swap(earlier_, latest_);
  }

  // What has been handed over.
  void store() {
    const std::scoped_lock lock(mutex_);
    store_earlier();
  }

 private:
  struct Batch {
    std::array<Stretch, 8> stretches;
    size_t count = 0;
  };

  void store_earlier() {
    const size_t count = std::exchange(earlier_.count, 0);
    // Nothing may be stored after a gap, or a second error could hide the first.
    if (std::exchange(has_failed_, true)) return;
    std::ranges::for_each(std::span(earlier_.stretches).first(count), std::cref(store_));
    has_failed_ = false;
  }

  WatchStretch store_;
  Batch latest_;
  std::mutex mutex_;
  Batch earlier_;
  bool has_failed_ = false;
};

Segment unpack(const Segment& segment, Damage& damage, ZstdStream& stream, Passes& passes,
               const WatchStretch& watch) {
  io::Spool spool(Unpacker::name_of_unpacked(segment));
  Relay relay([&](const Stretch& stretch) {
    if (watch) watch(stretch);
    spool.append(stretch.records);
  });
  Unpacker unpacker(segment, &stream, [&](Stretch& stretch) { relay.add(stretch); });
  std::exception_ptr failure;
  for (bool has_more = true; has_more && !failure; relay.hand_over()) {
    parallel_for(2, [&](size_t task) {
      if (task == 1) {
        relay.store();
        return;
      }
      // Damage in the records before comes first, however the two are timed.
      try {
        has_more = unpacker.feed_block_from_file(segment.range.end, passes);
        if (!has_more) unpacker.finish(damage);
      } catch (...) {
        failure = std::current_exception();
      }
    });
  }
  relay.store();
  if (failure) std::rethrow_exception(failure);
  const u64 size = spool.size();
  return {std::make_shared<io::InputFile>(std::move(spool).finish()),
          {0, size},
          segment.may_end_in_junk};
}

}  // namespace

void decompress_records(Input& input, ZstdStream& stream, Passes& passes,
                        const WatchStretch& watch) {
  u64 total = 0;
  for (const Segment& segment : input.segments) total += segment.range.size();
  passes.begin("decompress", total);
  std::vector<Damage> damages(input.segments.size(), input.damage);
  parallel_for(input.segments.size(), [&](size_t index) {
    ZstdStream own;  // With --threads, each file has a stream of its own.
    input.segments[index] = unpack(input.segments[index], damages[index],
                                   input.segments.size() == 1 ? stream : own, passes, watch);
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
