#include "io/gzip_writer.h"

#include <fcntl.h>
#include <zlib.h>

#include "base/error.h"

namespace jitinject::io {

GzipWriter::GzipWriter(const File& file)
    : file_(file), stream_(gzdopen(fcntl(file.descriptor(), F_DUPFD_CLOEXEC, 0), "wb1"), gzclose) {
  if (!stream_) throw Error::from_errno(file_.name(), "write");
}

void GzipWriter::write(Bytes bytes) {
  if (gzfwrite(bytes.data(), 1, bytes.size(), stream_.get()) != bytes.size())
    throw Error::from_errno(file_.name(), "write");
}

void GzipWriter::finish() {
  if (gzclose(stream_.release()) != Z_OK) throw Error::from_errno(file_.name(), "write");
}

}  // namespace jitinject::io
