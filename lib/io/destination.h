#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "io/pending_file.h"

namespace jitinject::io {

// Where the user asked for an output: a file that is replaced by rename, or else a stream
// (standard output, a FIFO, a device), which is written as it is.
class Destination {
 public:
  // Throws if `path` is one of the `inputs`.
  Destination(std::string path, const std::vector<std::string>& inputs);

  const File& file() const { return stream_ ? *stream_ : pending_->file(); }
  bool is_stream() const { return stream_.has_value(); }

  // Throws if this is a terminal.
  void require_fit_for_binary() const;
  void publish() const;

 private:
  std::string path_;
  std::optional<File> stream_;
  std::unique_ptr<PendingFile> pending_;
};

// Opens what names_stream(), unless it is a terminal.
File open_stream_for_binary(const std::string& path);

// Whether a Destination for `path` would be a stream.
bool names_stream(const std::string& path);

// The folder that holds `path`: "." for a bare name.
std::filesystem::path folder_of(const std::filesystem::path& path);

bool is_same_file(const std::filesystem::path& a, const std::filesystem::path& b);

// Keeps what is at `path`, unless that is nothing or an empty file, as PATH.old.
void keep_as_old(const std::filesystem::path& path);

}  // namespace jitinject::io
