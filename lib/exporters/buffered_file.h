#pragma once

#include "base/append.h"
#include "io/file.h"

namespace jitinject::exporters {

// Gathers small writes. What is not flushed is lost.
class BufferedFile {
 public:
  explicit BufferedFile(const io::File& file) : file_(file) {}

  void write(Bytes bytes) {
    append_bytes(buffer_, bytes);
    if (buffer_.size() >= kMiB) flush();
  }
  void write(std::string_view text) { write(text_bytes(text)); }

  void flush() {
    file_.write(buffer_);
    buffer_.clear();
  }

 private:
  const io::File& file_;
  Buffer buffer_;
};

}  // namespace jitinject::exporters
