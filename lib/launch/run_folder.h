#pragma once

#include <filesystem>
#include <optional>

#include "io/file.h"
#include "launch/support.h"

namespace jitinject::launch {

// The folder that has the preloaded library, and what that writes: see preload/protocol.h.
// A child may run as another user, so anyone may write to it who knows its name, which only the
// program's environment tells.
class RunFolder {
 public:
  // A folder in which one can be made, and from which code may be mapped.
  static std::optional<std::filesystem::path> find_place();

  RunFolder(const std::filesystem::path& place, const Workload& workload);
  RunFolder(const RunFolder&) = delete;
  RunFolder& operator=(const RunFolder&) = delete;
  ~RunFolder();

  const std::filesystem::path& path() const { return inner_; }
  // Adds what loads the library.
  void add_to(Variables& variables) const;
  // Says that the dump of this process comes from a flag that we added.
  void claim_dump_of(pid_t pid) const;
  void keep() { is_kept_ = true; }

 private:
  std::filesystem::path outer_;
  std::filesystem::path inner_;
  std::optional<io::File> agent_lock_;
  bool is_kept_ = false;
};

}  // namespace jitinject::launch
