#pragma once

#include <vector>

#include "io/file.h"
#include "perfdata/header.h"

namespace jitinject::perfdata {

enum class Format : u8 { kFile, kPipe };

// Writes a recording from front to back.
class Writer {
 public:
  // A pipe gets the whole header now. A file gets its events now, and its features at the end.
  Writer(const io::File& file, Format format, const Header& header);

  // The offset in the file at which the next record will be.
  u64 offset() const { return offset_; }

  // Announces about how many bytes of records will follow.
  void expect(u64 size) const;
  // It may hold the last of them back until flush() or finish().
  void write(Bytes records);
  void flush();
  void finish(const Header& header);

 private:
  const io::File& file_;
  Format format_;
  FileHeader file_header_;
  u64 offset_ = 0;
  Buffer held_back_;
  bool has_aux_index_;
  std::vector<Section> aux_records_;
};

}  // namespace jitinject::perfdata
