// Turns the registers and user stacks of `perf record --call-graph dwarf` into frames.
#pragma once

#include "base/parallel.h"
#include "perfdata/decoder.h"
#include "unwind/frame.h"
#include "unwind/rule_cache.h"
#include "unwind/walk.h"

namespace jitinject::unwind {

// Any worker may use it.
class Unwinder {
 public:
  // `pointer_mask` clears the bits of a return address that are no part of the address.
  Unwinder(const Machine& machine, const model::CodeIndex& index, const model::Functions& functions,
           const dso::DsosByMapping& dsos, u64 pointer_mask)
      : sources_(machine, index, functions, dsos), pointer_mask_(pointer_mask) {}

  // The frames last until this worker's next call.
  StackWalk unwind(const perfdata::Sample& sample, model::ProcessId process, u64 time);

  // On AArch64, a function that calls nothing, or has not yet, keeps its return address in the link
  // register, and a walk by frame pointers skips its caller. `perf record -g` samples that
  // register. This is its value, if the function at `ip` has not saved it.
  std::optional<u64> unsaved_return_address(const perfdata::Sample& sample, u64 ip,
                                            model::ProcessId process, u64 time);

  // The walks may be another unwinder's, which had only the front of the recording.
  Statistics statistics(const WalkCounts& counts) const;

 private:
  struct Worker {
    explicit Worker(RowSources& sources)
        : machine(sources.machine()), processes(sources.index().processes()), rules(sources) {}

    // Nothing if a row needs a register that Rules do not track. Then walk again, `in_full`.
    std::optional<Ending> walk(Frame frame, size_t most_frames, bool in_full);

    Frame::Step leave_any_code(Frame& frame, const RuleCache::Entry& entry);
    Frame::Step leave_running_code(Frame& frame, const RuleCache::Entry& entry);
    Frame::Step leave_interpreter(Frame& frame);
    bool has_jit_caller_on_top(const Frame& frame, const Rule& rule);
    bool returns_to_start_up_code(const dwarf::UserStack& stack, u64 sp);

    const Machine& machine;
    const model::Processes& processes;
    RuleCache rules;
    model::ProcessId process = 0;
    u64 time = 0;
    bool met_undescribed_code = false;
    bool may_lack_caller = false;
    bool has_replaced_leaf = false;
    std::vector<u64> frames;
  };

  RowSources sources_;
  u64 pointer_mask_;
  PerWorker<Worker> workers_;
};

}  // namespace jitinject::unwind
