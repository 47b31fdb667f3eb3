// Files that appear under their final names whole, or not at all.
#pragma once

#include <filesystem>
#include <string>

#include "io/file.h"

namespace jitinject::io {

constexpr mode_t kPrivateMode = 0600;
constexpr mode_t kSharedMode = 0666;  // less the umask

// A path that is unlinked when this object dies, or when a signal ends the process.
class TemporaryPath {
 public:
  explicit TemporaryPath(std::string path);
  TemporaryPath(const TemporaryPath&) = delete;
  TemporaryPath& operator=(const TemporaryPath&) = delete;
  ~TemporaryPath();

  // An unused hidden name in `folder`.
  static std::string name_in(const std::filesystem::path& folder);

  const std::string& path() const { return path_; }
  // `name` is what messages call the file.
  File create(const std::string& name, mode_t mode) const;
  void rename_to(const std::filesystem::path& final_path) const;

 private:
  std::string path_;
  size_t slot_;
};

// A file that is written under a temporary name.
class PendingFile {
 public:
  PendingFile(const std::filesystem::path& folder, const std::string& name, mode_t mode)
      : temporary_(TemporaryPath::name_in(folder)), file_(temporary_.create(name, mode)) {}

  const TemporaryPath& temporary() const { return temporary_; }
  const File& file() const { return file_; }
  void close() { file_.close(); }

 private:
  TemporaryPath temporary_;
  File file_;
};

// While one exists, SIGINT and its like wait, so that several renames happen all together.
class SignalsHeld {
 public:
  SignalsHeld();
  SignalsHeld(const SignalsHeld&) = delete;
  SignalsHeld& operator=(const SignalsHeld&) = delete;
  ~SignalsHeld();
};

// Ctrl-C also reaches the program that writes to our pipe, which then ends it in good order. So
// while one of these exists, the process lets its first SIGINT pass.
class InterruptForgiven {
 public:
  InterruptForgiven();
  InterruptForgiven(const InterruptForgiven&) = delete;
  InterruptForgiven& operator=(const InterruptForgiven&) = delete;
  ~InterruptForgiven();
};

// It returns if signals are held, and the end then comes when they no longer are.
void remove_temporaries_and_die(int signal_number);

// Makes fatal signals remove temporaries first, and turns a closed pipe or a file size limit into
// an ordinary write error.
void install_signal_handlers();

// A temporary in `folder` with the bytes of `from`.
std::unique_ptr<TemporaryPath> copy_into(const File& from, const std::filesystem::path& folder);
// A temporary in `folder` that is the same file as `from`, or across file systems a copy.
std::unique_ptr<TemporaryPath> link_or_copy_into(const std::filesystem::path& from,
                                                 const std::filesystem::path& folder);

}  // namespace jitinject::io
