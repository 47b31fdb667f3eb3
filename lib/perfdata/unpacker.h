#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "perfdata/input.h"
#include "perfdata/record.h"

namespace jitinject::perfdata {

// Whole, plain records, and where messages say that they are.
struct Stretch {
  Buffer records;
  std::string file;
  u64 offset = 0;
};
// It may leave another stretch in its place, whose memory is then used again.
using TakeStretch = std::function<void(Stretch&)>;

// Turns the bytes of a segment, which may come in parts of any size, into stretches.
//
// `perf record -z` writes one endless frame, which --switch-output even continues from file to
// file. So it has to be decoded in order. An inner record may straddle two outer ones, with plain
// records between: it takes effect where its last byte arrives.
class Unpacker {
 public:
  // Each stretch but the last ends with the record that takes it to this size.
  static constexpr size_t kStretchSize = 1 * kMiB;

  // `stream` is null unless the recording is compressed.
  Unpacker(const Segment& segment, ZstdStream* stream, TakeStretch take);

  static std::string name_of_unpacked(const Segment& segment) {
    return segment.file->name() + " (decompressed)";
  }

  // The segment's bytes up to this offset of its file.
  void feed_from_file(u64 end, Passes& passes);
  // Only the next few of them. False if there were none.
  bool feed_block_from_file(u64 end, Passes& passes);
  void feed(Bytes bytes);
  void finish(Damage& damage);

 private:
  void decode(const Record& record, u64 offset);
  void take_decoded(Bytes decoded, u64 offset);
  // The whole records at the front of `bytes`. Returns their size.
  size_t emit(Bytes bytes);
  void end_stretch();
  [[noreturn]] void fail(u64 offset, std::string_view cause) const;
  [[noreturn]] void refuse_continuation(std::string_view cause) const;

  const Segment& segment_;
  ZstdStream* stream_;
  TakeStretch take_;
  Buffer block_;
  Buffer packed_;
  u64 packed_offset_;
  bool has_met_junk_ = false;
  bool is_first_ = true;
  bool continues_stream_ = false;
  Buffer partial_;  // of the decoded records
  Stretch ready_;
};

}  // namespace jitinject::perfdata
