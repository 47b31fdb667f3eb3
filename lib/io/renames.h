#pragma once

#include <deque>
#include <functional>

#include "io/pending_file.h"

namespace jitinject::io {

// Changes to folders that happen together: unless they are committed, all are undone. A file that
// was replaced can be brought back only where the file system has hard links.
class Renames {
 public:
  Renames() = default;
  Renames(const Renames&) = delete;
  Renames& operator=(const Renames&) = delete;
  ~Renames() { undo(); }

  void replace(const TemporaryPath& from, const std::filesystem::path& to);
  // For a file or a folder.
  void move(const std::filesystem::path& from, const std::filesystem::path& to);
  // In place of any file.
  void make_private_folder(const std::filesystem::path& path);

  void commit();
  void undo();

 private:
  // Notes how to bring back the file at `path`. False if there is none.
  bool save(const std::filesystem::path& path);

  std::deque<TemporaryPath> saved_;
  std::vector<std::function<void()>> undos_;
};

}  // namespace jitinject::io
