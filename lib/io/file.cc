#include "io/file.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <map>
#include <mutex>

#include "base/error.h"

namespace jitinject::io {
namespace {

// Repeats step(done) until `size` bytes are through or it reports the end of the file.
template <class Step>
size_t transfer(const File& file, std::string_view action, size_t size, const Step& step) {
  size_t done = 0;
  while (done < size) {
    const ssize_t count = step(done);
    if (count == 0) break;
    if (count < 0 && errno != EINTR) throw Error::from_errno(file.name(), action);
    done += std::max<ssize_t>(count, 0);
  }
  return done;
}

File checked(int descriptor, const std::string& name) {
  if (descriptor < 0) throw Error::from_errno(name, "open");
  return {descriptor, name};
}

std::mutex inputs_mutex;
std::map<FileId, std::string> input_names;

}  // namespace

FileVersion FileVersion::now_at(const std::string& path) const {
  struct stat status{};
  return stat(path.c_str(), &status) == 0 && FileId::of(status) == id ? of(status) : *this;
}

File& File::operator=(File other) noexcept {
  std::swap(descriptor_, other.descriptor_);
  std::swap(name_, other.name_);
  return *this;
}

File::~File() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

File File::open(const std::string& path) {
  File file = path == "-" ? duplicate(STDIN_FILENO, "standard input")
                          : checked(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOCTTY), path);
  note_input(file.status(), file.name());
  return file;
}

File File::open_stream(const std::string& path) {
  return checked(::open(path.c_str(), O_WRONLY | O_CLOEXEC | O_NOCTTY), path);
}

File File::in_memory(const std::string& name) {
  const int descriptor = memfd_create("jitinject", MFD_CLOEXEC);
  if (descriptor < 0) throw Error::from_errno(name, "create");
  return {descriptor, name};
}

std::pair<File, File> File::pipe(const std::string& name) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw Error::from_errno(name, "make a pipe");
  return {File(ends[0], name), File(ends[1], name)};
}

File File::duplicate(int descriptor, const std::string& name) {
  return checked(fcntl(descriptor, F_DUPFD_CLOEXEC, 0), name);
}

struct stat File::status() const {
  struct stat status{};
  if (fstat(descriptor_, &status) != 0) throw Error::from_errno(name_, "examine");
  return status;
}

size_t File::read(MutableBytes into) const {
  return transfer(*this, "read", into.size(), [&](size_t done) {
    return ::read(descriptor_, into.data() + done, into.size() - done);
  });
}

void File::read_at(u64 offset, MutableBytes into) const {
  const size_t count = transfer(*this, "read", into.size(), [&](size_t done) {
    return pread(descriptor_, into.data() + done, into.size() - done,
                 static_cast<off_t>(offset + done));
  });
  if (count < into.size()) throw Error(name_, offset + count, "the file shrank while being read");
}

Buffer File::read_up_to(u64 offset, u64 size) const {
  const u64 file_size = this->size();
  Buffer bytes(std::min(size, file_size - std::min(offset, file_size)));
  read_at(offset, bytes);
  return bytes;
}

void File::write(Bytes bytes) const {
  transfer(*this, "write", bytes.size(), [&](size_t done) {
    return ::write(descriptor_, bytes.data() + done, bytes.size() - done);
  });
}

void File::write(Bytes first, Bytes second) const {
  transfer(*this, "write", first.size() + second.size(), [&](size_t done) {
    const auto part = [](Bytes bytes) {
      return iovec{const_cast<u8*>(bytes.data()), bytes.size()};
    };
    const size_t of_first = std::min(done, first.size());
    const std::array parts{part(first.subspan(of_first)), part(second.subspan(done - of_first))};
    return writev(descriptor_, parts.data(), parts.size());
  });
}

void File::write_at(u64 offset, Bytes bytes) const {
  transfer(*this, "write", bytes.size(), [&](size_t done) {
    return pwrite(descriptor_, bytes.data() + done, bytes.size() - done,
                  static_cast<off_t>(offset + done));
  });
}

void File::reserve(u64 size) const {
  // tmpfs would zero every page first.
  struct statfs system{};
  if (fstatfs(descriptor_, &system) == 0 && system.f_type == TMPFS_MAGIC) return;
  if (fallocate(descriptor_, 0, 0, static_cast<off_t>(size)) != 0 && errno == ENOSPC) {
    throw Error::from_errno(name_, "write");
  }
}

void File::resize(u64 size) const {
  if (ftruncate(descriptor_, static_cast<off_t>(size)) != 0) {
    throw Error::from_errno(name_, "write");
  }
}

void File::close() {
  if (::close(std::exchange(descriptor_, -1)) != 0) throw Error::from_errno(name_, "write");
}

void reserve_standard_descriptors() {
  for (const int descriptor : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    // It gets the lowest free number, and can no more be read or written than a closed one.
    if (fcntl(descriptor, F_GETFD) < 0) ::open("/", O_PATH | O_CLOEXEC);
  }
}

void note_input(const struct stat& status, const std::string& name) {
  // Writing to these does not change what is read from them.
  if (S_ISCHR(status.st_mode) || S_ISSOCK(status.st_mode)) return;
  const std::scoped_lock lock(inputs_mutex);
  input_names.try_emplace(FileId::of(status), name);
}

std::optional<std::string> input_name(FileId id) {
  const std::scoped_lock lock(inputs_mutex);
  const auto found = input_names.find(id);
  return found == input_names.end() ? std::nullopt : std::optional(found->second);
}

void copy_contents(const File& from, const File& to) {
  for (u64 offset = 0; offset < from.size(); offset += kMiB)
    to.write(from.read_up_to(offset, kMiB));
}

}  // namespace jitinject::io
