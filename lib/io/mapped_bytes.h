#pragma once

#include "base/range.h"
#include "io/file.h"

namespace jitinject::io {

// Part of a file, mapped for reading. If the file shrinks, the lost pages read as zeros where
// they would otherwise end the process with SIGBUS.
class MappedBytes {
 public:
  MappedBytes(const File& file, Range range);
  MappedBytes(const MappedBytes&) = delete;
  MappedBytes& operator=(const MappedBytes&) = delete;
  ~MappedBytes();

  Bytes bytes() const { return pages_.subspan(lead_); }

  // Takes the pages of `range` out of the resident set. They can still be read.
  void release(Range range) const;

  // How many pages, of all mappings, have been replaced by zeros so far. Whoever has read from a
  // mapping must check that this has not changed before trusting what it read.
  static u64 pages_lost();

 private:
  MutableBytes pages_;
  size_t lead_ = 0;
};

}  // namespace jitinject::io
