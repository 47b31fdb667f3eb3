#pragma once

#include <deque>
#include <mutex>

#include "base/interner.h"
#include "jitdump/agent_records.h"

namespace jitinject::debuginfo {

// Turns what our JVM agent wrote of a load into its DebugInfo. Any thread may use it.
class JvmMethods {
 public:
  // `info` has the dump's rows. The views in `inlining` outlive this.
  void describe(const jitdump::Inlining& inlining, DebugInfo& info);

 private:
  const Declaration& declaration_of(const jitdump::Inlining::Method& method);

  std::mutex mutex_;
  Interner<std::pair<std::string_view, std::string_view>> numbers_;  // by symbol and file
  std::deque<Declaration> declarations_;
};

}  // namespace jitinject::debuginfo
