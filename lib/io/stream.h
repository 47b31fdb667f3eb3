#pragma once

#include <memory>
#include <stop_token>
#include <string>
#include <string_view>

#include "io/decompressor.h"
#include "io/file.h"
#include "io/pending_file.h"

namespace jitinject::io {

constexpr std::string_view kEmptyFile = "the file is empty";

// What a file or pipe holds, from front to back, and decompressed if it is compressed.
class Stream {
 public:
  // Reads the start. Throws if there is none.
  explicit Stream(File file);

  const std::string& name() const { return file_.name(); }
  // Enough to tell what kind of file it is.
  Bytes start() const { return start_; }
  // Goes on after the start. Fills `into` unless the stream ends or is told to stop, and returns
  // how much it read.
  size_t read(MutableBytes into, const std::stop_token& stop = {});

  bool can_rewind() const { return is_whole_file_; }
  // To where the constructor left it.
  void rewind();

  // Whether the file can be read at random, as it is.
  bool is_plain_file() const { return is_whole_file_ && !decompressor_; }
  File plain_file() &&;

 private:
  void read_start();
  size_t read_stored(MutableBytes into, const std::stop_token& stop) const;

  File file_;
  bool is_whole_file_ = false;
  std::unique_ptr<InterruptForgiven> forgiven_;  // for a pipe
  Buffer start_;
  std::unique_ptr<Decompressor> decompressor_;
  Buffer packed_;
  Bytes undecoded_;  // in `packed_`
};

}  // namespace jitinject::io
