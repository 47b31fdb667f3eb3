#pragma once

#include <optional>

#include "io/file.h"
#include "launch/jvm_attach.h"

namespace jitinject::launch {

// Has a running JVM describe its code for as long as this lasts: through our agent, or else by a
// map from before the recording and one from after it.
class AttachedJvm {
 public:
  explicit AttachedJvm(Jvm jvm) : jvm_(std::move(jvm)) {}
  AttachedJvm(const AttachedJvm&) = delete;
  AttachedJvm& operator=(const AttachedJvm&) = delete;
  ~AttachedJvm();

  // These come before and after the recording. Each returns a warning if something will be lacking.
  std::optional<std::string> begin();
  std::optional<std::string> finish();

  bool needs_finish() const { return first_map_.has_value(); }
  // By the JVM's own paths. Empty if there is none.
  const std::filesystem::path& dump() const { return dump_; }
  const std::filesystem::path& map() const { return map_; }
  void keep_files() { is_kept_ = true; }

 private:
  std::filesystem::path its_path(const std::string& name) const;
  void load_agent();
  Buffer read_map() const;

  Jvm jvm_;
  std::filesystem::path folder_;  // as we reach it
  std::optional<io::File> agent_lock_;
  std::optional<Buffer> first_map_;
  std::filesystem::path dump_;
  std::filesystem::path map_;
  bool is_kept_ = false;
};

}  // namespace jitinject::launch
