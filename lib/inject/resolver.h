// Finds the JIT addresses in samples, notes what it saw, and moves them if asked to.
#pragma once

#include <unordered_map>

#include "base/parallel.h"
#include "inject/findings.h"
#include "inject/word_filter.h"
#include "perfdata/call_chain.h"

namespace jitinject::inject {

struct ResolveOptions {
  // With both, addresses move. A window alone is only checked for stack words that point into it.
  const image::Placement* placement = nullptr;
  Range window;
  bool collect_uses = false;
};

// One pass's resolvers, one for each worker, and what they share.
class Resolvers {
 public:
  Resolvers(const recording::Recording& recording, const recording::Code& code, AddressSpace space,
            const ResolveOptions& options);
  Resolvers(const Resolvers&) = delete;
  Resolvers& operator=(const Resolvers&) = delete;
  ~Resolvers();

  class Worker;
  Worker& local();

  // `record` lies in writable memory, and `sample` is its fields. Allocates only on first meeting
  // a process or a use.
  static void resolve(Worker& worker, const perfdata::Record& record,
                      const perfdata::Sample& sample, u64 position);

  Findings finish() &&;

 private:
  const recording::Recording& recording_;
  const recording::Code& code_;
  ResolveOptions options_;
  Target target_;
  u64 pointer_mask_ = UINT64_MAX;
  std::vector<std::vector<Range>> code_ranges_;  // by ProcessId, inherited code included
  Findings findings_;
  std::unique_ptr<PerWorker<Worker>> workers_;
};

}  // namespace jitinject::inject
