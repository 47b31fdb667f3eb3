#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

#include "base/bytes.h"

namespace jitinject {

// A failure that the user can act on. Its text is one line: the file, then the cause.
class Error : public std::runtime_error {
 public:
  Error(std::string_view file, std::string_view cause);
  Error(std::string_view file, u64 offset, std::string_view cause);

  // "FILE: cannot ACTION: " and the meaning of errno. Throws if that is no fault of the file,
  // but a limit on the process: see exhaustion.h.
  static Error from_errno(std::string_view file, std::string_view action);

  std::string_view file() const { return {what(), cause_offset_ - 2}; }
  std::string_view cause() const { return std::string_view(what()).substr(cause_offset_); }

 private:
  size_t cause_offset_;
};

// A jitdump, perf map or DSO that was truncated or rewritten under us. Reading it again may
// succeed.
class FileChanged : public Error {
 public:
  explicit FileChanged(std::string_view file) : Error(file, "the file changed while being read") {}
};

[[noreturn]] void fail_invariant(const char* claim);

// For what only a fault of ours can make false. Unlike assert(), it is on in every build, and it
// throws, so that no output is left behind.
inline void invariant(bool holds, const char* claim) {
  if (!holds) [[unlikely]]
    fail_invariant(claim);
}

}  // namespace jitinject
