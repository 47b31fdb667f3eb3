// HotSpot's attach mechanism, as jcmd uses it. We speak it ourselves, because jcmd is not in a JRE,
// and that of JDK 8 cannot load an agent. See attachListener_posix.cpp in HotSpot's sources.
#pragma once

#include <unistd.h>

#include <array>
#include <filesystem>
#include <string>

#include "base/error.h"

namespace jitinject::launch {

struct Jvm {
  pid_t pid = 0;
  u32 inner_pid = 0;  // in its own namespace
  uid_t user = 0;
  gid_t group = 0;
  std::filesystem::path tmp;  // its /tmp, as we reach it
  bool can_be_woken = false;  // by SIGQUIT, which would end a process that has no handler for it
  bool has_non_safepoints = false;  // DebugNonSafepoints is on.
};

// While this lasts, a thread of root's has only the rights of the JVM's user. JDK 8 listens to no
// other user, and a link that is planted in /tmp then leads nowhere that its maker could not go.
class AsUserOf {
 public:
  explicit AsUserOf(const Jvm& jvm);
  AsUserOf(const AsUserOf&) = delete;
  AsUserOf& operator=(const AsUserOf&) = delete;
  ~AsUserOf();

 private:
  bool was_root_ = geteuid() == 0;
  gid_t group_ = getegid();
};

class NoAnswer : public Error {
 public:
  explicit NoAnswer(std::string_view process) : Error(process, "it does not answer") {}
};

// `request` is an operation and its arguments. Returns what the JVM printed, and throws Error if it
// refuses. A signal ends the wait for the answer.
std::string ask(const Jvm& jvm, const std::array<std::string, 4>& request);

}  // namespace jitinject::launch
