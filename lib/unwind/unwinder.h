// Turns the registers and user stacks of `perf record --call-graph dwarf` into frames.
#pragma once

#include "base/parallel.h"
#include "perfdata/decoder.h"
#include "unwind/frame.h"
#include "unwind/rule_cache.h"

namespace jitinject::unwind {

enum class Stop : u8 { kRoot, kStackTooShort, kFileMissing, kNoUnwindData, kUnsupported };
constexpr size_t kStopCount = 5;

// Why the walks of a recording's stacks stopped.
struct Statistics {
  std::array<u64, kStopCount> stops{};
  // Which files are to blame, and for how many. JIT code goes by the empty name.
  using CountsByFile = std::map<std::string, u64>;
  CountsByFile missing;
  CountsByFile other_build;
  CountsByFile without_data;
  bool lacks_build_id = false;  // The recording has none for a file that was not found.
  u32 stack_size = 0;

  u64 count(Stop stop) const { return stops[static_cast<size_t>(stop)]; }
  u64 total() const {
    u64 sum = 0;
    for (const u64 count : stops) sum += count;
    return sum;
  }
};

// Any worker may use it.
class Unwinder {
 public:
  // `pointer_mask` clears the bits of a return address that are no part of the address.
  Unwinder(const Machine& machine, const model::CodeIndex& index, const model::Functions& functions,
           const dso::DsosByMapping& dsos, u64 pointer_mask)
      : sources_(machine, index, functions, dsos), pointer_mask_(pointer_mask) {}

  // The sample's user frames, innermost first, each as an address within the instruction that was
  // running. Empty if it has no user registers. They last until this worker's next call.
  std::span<const u64> unwind(const perfdata::Sample& sample, model::ProcessId process, u64 time);

  // Whether the frames that this worker got last end where the copy of the stack did.
  bool was_cut() { return workers_.local(sources_).was_cut; }

  // On AArch64, a function that calls nothing, or has not yet, keeps its return address in the link
  // register, and a walk by frame pointers skips its caller. `perf record -g` samples that
  // register. This is its value, if the function at `ip` has not saved it.
  std::optional<u64> unsaved_return_address(const perfdata::Sample& sample, u64 ip,
                                            model::ProcessId process, u64 time);

  // Once all work is done.
  Statistics statistics();

 private:
  using Ending = std::pair<Stop, const model::Mapping*>;  // why a walk stopped, and in which file

  struct Worker {
    explicit Worker(RowSources& sources) : rules(sources) {}

    // Nothing if a row needs a register that Rules do not track. Then walk again, `in_full`.
    std::optional<Ending> walk(Frame frame, size_t most_frames, bool in_full);

    bool returns_to_start_up_code(const dwarf::UserStack& stack, u64 sp);

    RuleCache rules;
    model::ProcessId process = 0;
    u64 time = 0;
    u32 stack_size = 0;
    bool was_cut = false;
    std::vector<u64> frames;
    std::map<Ending, u64> endings;
  };

  RowSources sources_;
  u64 pointer_mask_;
  PerWorker<Worker> workers_;
};

}  // namespace jitinject::unwind
