// Knows the runtimes of a recorded process by the files that it has mapped.
#pragma once

#include "model/processes.h"
#include "runtimes/runtimes.h"

namespace jitinject::jit {

// Finds a process's runtimes, in the order of runtimes::all(), and remembers them. A forked child
// that has mapped none runs its parent's. Thread names are not used, because programs change them.
class ProcessRuntimes {
 public:
  explicit ProcessRuntimes(const model::Processes& processes) : processes_(processes) {}

  const std::vector<const runtimes::Runtime*>& find(model::ProcessId process);
  // Any thread may ask again for what has been found.
  const std::vector<const runtimes::Runtime*>& at(model::ProcessId process) const {
    return known_.at(process);
  }
  // The one that the process is said to be, or null.
  const runtimes::Runtime* first_of(model::ProcessId process) {
    return find(process).empty() ? nullptr : at(process).front();
  }

 private:
  const model::Processes& processes_;
  std::unordered_map<model::ProcessId, std::vector<const runtimes::Runtime*>> known_;
};

// Whether it is a CPython that can describe its functions. Those are trampolines, which call the
// interpreter, and so are seen in call chains but are hardly ever sampled themselves.
bool may_have_trampolines(const model::Processes& processes, model::ProcessId process);

}  // namespace jitinject::jit
