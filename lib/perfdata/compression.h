// `perf record -z`: records whose bodies are zstd data that holds further records.
#pragma once

#include <functional>
#include <memory>

#include "perfdata/input.h"
#include "perfdata/unpacker.h"

struct ZSTD_CCtx_s;

namespace jitinject::perfdata {

// Replaces the segments of `input` with spools of plain records. If there is only one, `watch` may
// be given, and sees its records in order on their way, from any one worker at a time.
using WatchStretch = std::function<void(const Stretch&)>;
void decompress_records(Input& input, ZstdStream& stream, Passes& passes,
                        const WatchStretch& watch = {});

// Packs records so that perf 6.1, 6.12 and 7.2 all read them: one whole frame in each record of
// type COMPRESSED. Frames are independent, so each worker can have its own Compressor.
class Compressor {
 public:
  explicit Compressor(int level);

  void compress(Bytes records, Buffer& out);

  // The body of the COMPRESSED feature.
  static Buffer feature(int level);
  static int max_level();

 private:
  void compress_run(Bytes run, Buffer& out);

  int level_;
  std::unique_ptr<ZSTD_CCtx_s, size_t (*)(ZSTD_CCtx_s*)> context_;
};

}  // namespace jitinject::perfdata
