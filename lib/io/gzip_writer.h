#pragma once

#include <memory>

#include "io/file.h"

struct gzFile_s;

namespace jitinject::io {

// Compresses what it is given into a file.
class GzipWriter {
 public:
  explicit GzipWriter(const File& file);

  void write(Bytes bytes);
  void finish();

 private:
  const File& file_;
  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> stream_;
};

}  // namespace jitinject::io
