#include "io/spool.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cstdlib>

#include "base/big_array.h"
#include "base/error.h"
#include "base/limits.h"
#include "io/decompressor.h"

namespace jitinject::io {
namespace {

constexpr size_t kReadSize = 1 * kMiB;
constexpr size_t kStartSize = 512;

File make_nameless_file() {
  const char* variable = std::getenv("TMPDIR");
  const std::string folder = variable && *variable ? variable : "/tmp";
  const std::string name = fmt::format("a temporary file in {} (set TMPDIR to move it)", folder);
  std::string path = folder + "/jitinject.XXXXXX";
  const int descriptor = mkostemp(path.data(), O_CLOEXEC);
  if (descriptor < 0) throw Error::from_errno(name, "create");
  unlink(path.c_str());
  return {descriptor, name};
}

}  // namespace

Spool::Spool(std::string name) : name_(std::move(name)), file_(make_nameless_file()) {}

void Spool::append(Bytes bytes) {
  size_ += bytes.size();
  if (size_ > limits::kSpoolSize) {
    throw Error(name_, fmt::format("larger than the limit of {} GiB", limits::kSpoolSize / kGiB));
  }
  file_.write(bytes);
}

File Spool::finish() && {
  lseek(file_.descriptor(), 0, SEEK_SET);
  file_.set_name(std::move(name_));
  return std::move(file_);
}

File as_plain_file(File file, const CheckStart& check_start) {
  const bool is_whole_file =
      S_ISREG(file.status().st_mode) && lseek(file.descriptor(), 0, SEEK_CUR) == 0;
  if (isatty(file.descriptor()))
    throw Error(file.name(), "this is a terminal; name a file with -i");
  Buffer start(kStartSize);
  start.resize(file.read(start));
  if (start.empty()) throw Error(file.name(), kEmptyFile);
  const std::unique_ptr<Decompressor> decompressor = Decompressor::for_file(file.name(), start);
  if (!decompressor && is_whole_file) {
    check_start(start);
    lseek(file.descriptor(), 0, SEEK_SET);
    return file;
  }

  Spool spool(file.name());
  const auto keep = [&](Bytes bytes) {
    if (spool.size() == 0) check_start(bytes);
    spool.append(bytes);
  };
  // A larger pipe means fewer switches between its writer and us.
  fcntl(file.descriptor(), F_SETPIPE_SZ, kReadSize);
  BigArray<u8> block(kReadSize);
  for (Bytes bytes = start; !bytes.empty(); bytes = Bytes(block).first(file.read(block))) {
    if (decompressor) {
      decompressor->feed(bytes, keep);
    } else {
      keep(bytes);
    }
  }
  if (spool.size() == 0) throw Error(file.name(), "empty once decompressed, or cut short");
  return std::move(spool).finish();
}

}  // namespace jitinject::io
