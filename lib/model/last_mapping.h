#pragma once

#include "model/processes.h"

namespace jitinject::model {

// Processes::mapping_at() for one thread. Most addresses that its caches lack are in the same
// mapping as the one before.
class LastMapping {
 public:
  explicit LastMapping(const Processes& processes) : processes_(&processes) {}

  const MappingCover& at(ProcessId process, u64 address, u64 time) {
    if (std::exchange(process_, process) != process || !cover_.addresses.contains(address) ||
        !cover_.times.contains(time))
      cover_ = processes_->mapping_at(process, address, time);
    return cover_;
  }

 private:
  const Processes* processes_;
  ProcessId process_ = 0;
  MappingCover cover_{.addresses = {}};
};

}  // namespace jitinject::model
