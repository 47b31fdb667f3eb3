#pragma once

#include <optional>
#include <vector>

#include "jit/code.h"

namespace jitinject::streaming {

// What the runtimes of a recording that is under way may have yet to write. They buffer their
// dumps, so code can run for long before it is described.
class Backlog {
 public:
  explicit Backlog(const jit::Code& code);

  // Whether code that the process ran at this time may still be described.
  bool may_describe(model::ProcessId process, u64 time) const {
    return time >= processes_[process].written_up_to.value_or(0);
  }
  // Whether it has a dump that does not show, or not yet, that frame pointers will do.
  bool may_bring_unwind_data(model::ProcessId process) const {
    return processes_[process].may_bring_unwind_data;
  }

 private:
  struct Dumps {
    std::optional<u64> written_up_to;  // by the slowest; nothing if there are none
    bool may_bring_unwind_data = false;

    void add(const Dumps& more);
  };

  std::vector<Dumps> processes_;
};

}  // namespace jitinject::streaming
