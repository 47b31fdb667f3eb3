#include "io/destination.h"

#include <unistd.h>

#include <cstdio>

#include "base/error.h"

namespace jitinject::io {
namespace {

namespace fs = std::filesystem;

// /dev/stdout leads to a regular file when the shell redirects, and must not be renamed over.
bool names_standard_output(const std::string& path) {
  std::error_code ignored;
  return path == "-" || (fs::is_symlink(path, ignored) && is_same_file(path, "/dev/stdout"));
}

File open_stream(const std::string& path) {
  return File::open_stream(names_standard_output(path) ? "-" : path);
}

void refuse_terminal(const File& file) {
  if (isatty(file.descriptor())) {
    throw Error(file.name(), "will not write binary data to a terminal; name a file with -o");
  }
}

}  // namespace

Destination::Destination(std::string path, const std::vector<std::string>& inputs)
    : path_(std::move(path)) {
  if (names_stream(path_)) {
    stream_ = open_stream(path_);
    return;
  }
  for (const std::string& input : inputs) {
    if (is_same_file(input, path_)) throw Error(path_, "this is an input, and would be replaced");
  }
  pending_ = std::make_unique<PendingFile>(folder_of(path_), path_);
}

void Destination::require_fit_for_binary() const { refuse_terminal(file()); }

File open_stream_for_binary(const std::string& path) {
  File stream = open_stream(path);
  refuse_terminal(stream);
  return stream;
}

void Destination::publish() const {
  if (pending_) pending_->publish(path_);
}

bool names_stream(const std::string& path) {
  std::error_code ignored;
  const fs::file_status status = fs::status(path, ignored);
  return names_standard_output(path) || (fs::exists(status) && !fs::is_regular_file(status));
}

fs::path folder_of(const fs::path& path) {
  return path.has_parent_path() ? path.parent_path() : ".";
}

bool is_same_file(const fs::path& a, const fs::path& b) {
  struct stat first{};
  struct stat second{};
  return stat(a.c_str(), &first) == 0 && stat(b.c_str(), &second) == 0 &&
         FileId::of(first) == FileId::of(second);
}

void keep_as_old(const fs::path& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0 || status.st_size == 0) return;
  const std::string old = path.string() + ".old";
  // rename() replaces a file with a file, but not with a folder.
  std::error_code ignored;
  if (S_ISDIR(status.st_mode) && !fs::is_directory(old, ignored)) unlink(old.c_str());
  if (std::rename(path.c_str(), old.c_str()) != 0) throw Error::from_errno(old, "create");
}

}  // namespace jitinject::io
