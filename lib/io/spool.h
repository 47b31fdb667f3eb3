#pragma once

#include <functional>
#include <string>

#include "io/file.h"

namespace jitinject::io {

// A nameless file in $TMPDIR that holds a stream, or decompressed data, for reading at random.
class Spool {
 public:
  // `name` is what messages will call the contents.
  explicit Spool(std::string name);

  void append(Bytes bytes);
  const File& file() const { return file_; }
  u64 size() const { return size_; }
  File finish() &&;

 private:
  std::string name_;
  File file_;
  u64 size_ = 0;
};

constexpr std::string_view kEmptyFile = "the file is empty";

// Sees a file's first bytes before the rest is spooled, and throws to refuse it.
using CheckStart = std::function<void(Bytes start)>;

// The contents of `file` in a regular file: itself, or a spool if it is a stream or compressed.
// Throws if it is empty.
File as_plain_file(File file, const CheckStart& check_start);

}  // namespace jitinject::io
