#pragma once

#include "perfdata/decoder.h"
#include "unwind/frame.h"
#include "unwind/rule_cache.h"
#include "unwind/statistics.h"

namespace jitinject::unwind {

// Statistics user stacks, for one thread.
class Walker {
 public:
  explicit Walker(const Context& context) : context_(context), rules_(context) {}

  // The sample's user frames, innermost first, each as an address within the instruction that was
  // running. Empty if it has no user registers. They last until the next call.
  std::span<const u64> walk(const perfdata::Sample& sample, model::ProcessId process, u64 time);

  // How many walks stopped for each reason, and in which file.
  using Ending = std::pair<Stop, const model::Mapping*>;
  const std::map<Ending, u64>& endings() const { return endings_; }

 private:
  // Nothing if a row needs a register that Rules do not track. Then walk again, `in_full`.
  std::optional<Ending> walk_from(Frame frame, size_t most_frames, bool in_full);

  const Context& context_;
  RuleCache rules_;
  model::ProcessId process_ = 0;
  u64 time_ = 0;
  std::vector<u64> frames_;
  std::map<Ending, u64> endings_;
};

}  // namespace jitinject::unwind
