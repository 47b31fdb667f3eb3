#pragma once

#include <filesystem>
#include <optional>
#include <set>

#include "io/file.h"

namespace jitinject::launch {

// The folder of the raw recording: the user's, or one of ours in $TMPDIR that lasts only if it is
// kept. It is not beside the output, where the program would meet it and might clean it away.
class RawFiles {
 public:
  // `keep_in` may be empty.
  explicit RawFiles(const std::string& keep_in);
  RawFiles(const RawFiles&) = delete;
  RawFiles& operator=(const RawFiles&) = delete;
  ~RawFiles();

  // Where perf writes, which replaces nothing. After settle(), it is recording().
  const std::filesystem::path& pending() const { return pending_; }
  // Opens what perf has begun to write, so that the program cannot take it away.
  void hold();
  // Once perf has ended: gives the recording its name, in a folder that is made again if need be.
  void settle();
  std::filesystem::path recording() const { return folder_ / "perf.data"; }

  void keep() { is_kept_ = true; }
  bool is_kept() const { return is_kept_; }
  // Puts a copy of a dump or map where a reader of the recording looks. Returns that place.
  std::filesystem::path add_copy(const std::filesystem::path& path);

 private:
  std::filesystem::path folder_;
  std::filesystem::path pending_;
  std::optional<io::File> held_;
  std::set<std::filesystem::path> copies_;
  bool is_kept_;
};

}  // namespace jitinject::launch
