#include "io/stream.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <cerrno>

#include "base/error.h"

namespace jitinject::io {

Stream::Stream(File file) : file_(std::move(file)) {
  const int descriptor = file_.descriptor();
  if (isatty(descriptor)) throw Error(name(), "this is a terminal; name a file with -i");
  const mode_t mode = file_.status().st_mode;
  is_whole_file_ = S_ISREG(mode) && lseek(descriptor, 0, SEEK_CUR) == 0;
  if (S_ISFIFO(mode) || S_ISSOCK(mode)) {
    forgiven_ = std::make_unique<InterruptForgiven>();
    // A larger pipe means fewer switches between its writer and us.
    fcntl(descriptor, F_SETPIPE_SZ, kMiB);
  }
  read_start();
}

void Stream::read_start() {
  constexpr size_t kStartSize = 512;
  start_.resize(kStartSize);
  start_.resize(read_stored(start_, {}));
  if (start_.empty()) throw Error(name(), kEmptyFile);
  decompressor_ = Decompressor::for_file(name(), start_);
  if (!decompressor_) return;

  undecoded_ = packed_ = std::exchange(start_, Buffer(kStartSize));
  start_.resize(read(start_));
  if (start_.empty()) throw Error(name(), "empty once decompressed, or cut short");
}

size_t Stream::read_stored(MutableBytes into, const std::stop_token& stop) const {
  if (!stop.stop_possible()) return file_.read(into);
  constexpr int kLongestWait = 100;  // milliseconds
  size_t done = 0;
  while (done < into.size() && !stop.stop_requested()) {
    pollfd readable{file_.descriptor(), POLLIN, 0};
    if (poll(&readable, 1, kLongestWait) <= 0) continue;
    const ssize_t count =
        TEMP_FAILURE_RETRY(::read(file_.descriptor(), &into[done], into.size() - done));
    if (count < 0) throw Error::from_errno(name(), "read");
    if (count == 0) break;
    done += count;
  }
  return done;
}

size_t Stream::read(MutableBytes into, const std::stop_token& stop) {
  if (!decompressor_) return read_stored(into, stop);
  size_t done = 0;
  while (done < into.size()) {
    const size_t count = decompressor_->step(undecoded_, into.subspan(done));
    done += count;
    if (count > 0 || !undecoded_.empty()) continue;
    packed_.resize(256 * kKiB);
    undecoded_ = Bytes(packed_).first(read_stored(packed_, stop));
    if (undecoded_.empty()) break;
  }
  return done;
}

void Stream::rewind() {
  lseek(file_.descriptor(), 0, SEEK_SET);
  read_start();
}

File Stream::plain_file() && {
  lseek(file_.descriptor(), 0, SEEK_SET);
  return std::move(file_);
}

}  // namespace jitinject::io
