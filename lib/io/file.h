#pragma once

#include <sys/stat.h>

#include <optional>
#include <string>
#include <utility>

#include "base/bytes.h"

namespace jitinject::io {

// Tells files apart whatever paths lead to them.
struct FileId {
  u64 device = 0;
  u64 inode = 0;

  static FileId of(const struct stat& status) { return {status.st_dev, status.st_ino}; }
  auto operator<=>(const FileId&) const = default;
};

using FileTime = std::pair<i64, i64>;  // seconds and nanoseconds

// Tells whether a file has been written to.
struct FileVersion {
  FileId id;
  u64 size = 0;
  FileTime modified;

  static FileVersion of(const struct stat& status) {
    return {FileId::of(status),
            static_cast<u64>(status.st_size),
            {status.st_mtim.tv_sec, status.st_mtim.tv_nsec}};
  }
  // The same file's version now. If `path` no longer leads to it, nobody writes to it by that way.
  FileVersion now_at(const std::string& path) const;
  bool operator==(const FileVersion&) const = default;
};

// An open file, and the name that messages give it. Every failure throws Error.
class File {
 public:
  File(int descriptor, std::string name) : descriptor_(descriptor), name_(std::move(name)) {}
  File(File&& other) noexcept
      : descriptor_(std::exchange(other.descriptor_, -1)), name_(std::move(other.name_)) {}
  File& operator=(File other) noexcept;
  ~File();

  // Opens a path that the user gave, for reading. "-" is standard input.
  static File open(const std::string& path);
  // Opens a device or FIFO for writing.
  static File open_stream(const std::string& path);
  static File duplicate(int descriptor, const std::string& name);
  static File in_memory(const std::string& name);
  // The end to read, and the end to write.
  static std::pair<File, File> pipe(const std::string& name);

  int descriptor() const { return descriptor_; }
  const std::string& name() const { return name_; }
  void set_name(std::string name) { name_ = std::move(name); }
  struct stat status() const;
  u64 size() const { return status().st_size; }

  // Fills `into` unless the stream ends first, and returns how much it read.
  size_t read(MutableBytes into) const;
  void read_at(u64 offset, MutableBytes into) const;
  // Up to `size` bytes: fewer where the file ends.
  Buffer read_up_to(u64 offset, u64 size) const;

  void write(Bytes bytes) const;
  // As one write, without joining them first.
  void write(Bytes first, Bytes second) const;
  void write_at(u64 offset, Bytes bytes) const;
  // Allocates blocks ahead of writing, where the file system makes that pay.
  void reserve(u64 size) const;
  void resize(u64 size) const;
  // For a file that was written: NFS and quotas report a failed write only now.
  void close();

 private:
  int descriptor_;
  std::string name_;
};

// If standard input, output or error is closed, keeps other files from getting its number.
void reserve_standard_descriptors();

// The files that this process reads, so that no output replaces one. File::open() and
// open_untrusted() note each, and nothing is read by another way. Any thread may call these.
void note_input(const struct stat& status, const std::string& name);
// The name by which this file was first read, if it was.
std::optional<std::string> input_name(FileId id);

// Appends all of a regular file to `to`.
void copy_contents(const File& from, const File& to);

}  // namespace jitinject::io
