#pragma once

#include "recorder/leftovers.h"

namespace jitinject::recorder {

// The folder of the raw recording: the user's, or one of ours that lasts only if the run fails.
class RawFiles {
 public:
  // Ours is beside `output`, where there is room for a recording. `keep_in` may be empty.
  RawFiles(const std::string& keep_in, const std::filesystem::path& output);
  RawFiles(const RawFiles&) = delete;
  RawFiles& operator=(const RawFiles&) = delete;
  ~RawFiles();

  std::filesystem::path recording() const { return folder_ / "perf.data"; }
  // By the clock of files.
  io::FileTime start() const { return start_; }

  // Once the outputs are whole: removes all, or gathers it in the user's folder. `foreign` files
  // are only ever copied. Returns warnings.
  std::vector<std::string> tidy(const Leftovers& leftovers,
                                const std::vector<std::filesystem::path>& foreign) const;
  // For a run that failed.
  std::string whereabouts() const;

 private:
  std::filesystem::path folder_;
  bool is_kept_;
  io::FileTime start_;
};

}  // namespace jitinject::recorder
