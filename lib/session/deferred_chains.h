// With `--call-graph fp,defer`, a sample has a cookie in place of its user frames. Those come in a
// CALLCHAIN_DEFERRED record with the same tid and cookie, when the thread returns from the kernel.
// That is nearly always in the same chunk. But if the thread moved to another CPU, it can be
// anywhere in the file, even before the sample.
#pragma once

#include <map>

#include "recording/recording.h"

namespace jitinject::session {

struct DeferredChain {
  Bytes frames;
  u64 time = 0;  // 0 if the recording is not timed
};

class DeferredChains {
 public:
  using Key = std::pair<u32, u64>;  // tid and cookie

  // If the recording has such records, takes two passes to find those that other chunks need.
  DeferredChains(const recording::Recording& recording, Passes& passes);

  // For one thread.
  class Reader {
   public:
    explicit Reader(const DeferredChains& chains) : chains_(chains) {}

    void begin_chunk(Bytes records);
    // No frames if the record was lost. They last until the next call.
    DeferredChain find(u32 tid, u64 cookie);

   private:
    const DeferredChains& chains_;
    std::map<Key, perfdata::Record> in_chunk_;
    Buffer distant_record_;
  };

 private:
  struct Distant {
    Key key;
    const recording::Chunk* chunk;
    u32 offset;
    u32 size;
  };

  std::vector<Key> keys_needed_elsewhere(Passes& passes) const;

  const recording::Recording& recording_;
  std::vector<Distant> distant_;  // by key
};

}  // namespace jitinject::session
