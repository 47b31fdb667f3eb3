#include "io/spool.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cstdlib>
#include <mutex>
#include <vector>

#include "base/error.h"
#include "base/limits.h"
#include "io/paths.h"
#include "io/prefetcher.h"

namespace jitinject::io {
namespace {

File make_nameless_file() {
  const std::string folder = temporary_folder();
  const std::string name = fmt::format("a temporary file in {} (set TMPDIR to move it)", folder);
  std::string path = folder + "/jitinject.XXXXXX";
  const int descriptor = mkostemp(path.data(), O_CLOEXEC);
  if (descriptor < 0) throw Error::from_errno(name, "create");
  unlink(path.c_str());
  return {descriptor, name};
}

std::mutex made_ahead_mutex;
std::vector<File> made_ahead;

File take_nameless_file() {
  const std::scoped_lock lock(made_ahead_mutex);
  if (made_ahead.empty()) return make_nameless_file();
  File file = std::move(made_ahead.back());
  made_ahead.pop_back();
  return file;
}

}  // namespace

Spool::Spool(std::string name) : name_(std::move(name)), file_(take_nameless_file()) {}

void Spool::make_ahead(size_t count) {
  const std::scoped_lock lock(made_ahead_mutex);
  while (made_ahead.size() < count) made_ahead.push_back(make_nameless_file());
}

void Spool::append(Bytes bytes) {
  size_ += bytes.size();
  if (size_ > limits::kSpoolSize) {
    throw Error(name_, fmt::format("larger than the limit of {} GiB", limits::kSpoolSize / kGiB));
  }
  file_.write(bytes);
}

void Spool::append_rest(Stream& stream, Range hole) {
  // Decompressing and writing take about as long as each other.
  Prefetcher prefetcher(stream, kMiB);
  for (Bytes block = prefetcher.next(); !block.empty(); block = prefetcher.next()) {
    if (size_ < hole.begin || size_ + block.size() > hole.end) {
      append(block);
      continue;
    }
    size_ += block.size();
    file_.resize(size_);
    lseek(file_.descriptor(), 0, SEEK_END);
  }
}

File Spool::finish() && {
  lseek(file_.descriptor(), 0, SEEK_SET);
  file_.set_name(std::move(name_));
  return std::move(file_);
}

File as_plain_file(File file, const CheckStart& check_start) {
  Stream stream(std::move(file));
  check_start(stream.start());
  if (stream.is_plain_file()) return std::move(stream).plain_file();
  Spool spool(stream.name());
  spool.append(stream.start());
  spool.append_rest(stream);
  return std::move(spool).finish();
}

}  // namespace jitinject::io
