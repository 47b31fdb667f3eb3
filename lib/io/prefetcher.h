#pragma once

#include <condition_variable>
#include <deque>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

#include "io/stream.h"

namespace jitinject::io {

// Reads a stream on a thread of its own. The kernel drops samples as soon as perf is kept waiting
// to write, so a pipe must be emptied even while we are busy.
class Prefetcher {
 public:
  Prefetcher(Stream& stream, u64 most_ahead);

  // The next bytes, or none at the end. They last until the next call.
  Bytes next();

 private:
  void run(const std::stop_token& stop);
  void fill(Buffer& block, const std::stop_token& stop);

  Stream& stream_;
  size_t most_blocks_;
  Buffer current_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::deque<Buffer> full_;
  std::vector<Buffer> spare_;
  bool has_ended_ = false;
  std::exception_ptr failure_;
  std::jthread thread_;
};

}  // namespace jitinject::io
