// Turns the registers and user stacks of `perf record --call-graph dwarf` into frames.
#pragma once

#include "base/parallel.h"
#include "unwind/walker.h"

namespace jitinject::unwind {

inline bool has_user_stacks(const perfdata::EventLayout& event) {
  return event.has(PERF_SAMPLE_STACK_USER) && event.has(PERF_SAMPLE_REGS_USER);
}
bool has_user_stacks(const recording::Recording& recording);
// Null if the recording's is not.
const Machine* supported_machine(const recording::Recording& recording, const jit::Code& code);

class Unwinder {
 public:
  // Throws if the recording's machine is not supported.
  Unwinder(const recording::Recording& recording, const jit::Code& code,
           const model::Functions& functions, dso::DsosByMapping files);

  // As Walker::walk(), for any worker. Also empty for a sample that has no user stack.
  std::span<const u64> walk(const perfdata::Record& record, const perfdata::Sample& sample,
                            u64 position);

  // Once all work is done.
  Statistics walks();

 private:
  dso::DsosByMapping files_;
  Context context_;
  PerWorker<Walker> walkers_;
};

}  // namespace jitinject::unwind
