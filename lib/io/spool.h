#pragma once

#include <functional>
#include <string>

#include "base/range.h"
#include "io/file.h"
#include "io/stream.h"

namespace jitinject::io {

// A nameless file in $TMPDIR that holds a stream, or decompressed data, for reading at random.
class Spool {
 public:
  // `name` is what messages will call the contents.
  explicit Spool(std::string name);

  // Makes the files of the next few spools now, for a time when $TMPDIR may be gone.
  static void make_ahead(size_t count);

  void append(Bytes bytes);
  // What would lie at the offsets of `hole` is not needed, and mostly takes no room.
  void append_rest(Stream& stream, Range hole = {});
  const File& file() const { return file_; }
  u64 size() const { return size_; }
  File finish() &&;

 private:
  std::string name_;
  File file_;
  u64 size_ = 0;
};

// Sees a file's first bytes before the rest is spooled, and throws to refuse it.
using CheckStart = std::function<void(Bytes start)>;

// The contents of `file` in a regular file: itself, or a spool if it is a stream or compressed.
// Throws if it is empty.
File as_plain_file(File file, const CheckStart& check_start);

}  // namespace jitinject::io
