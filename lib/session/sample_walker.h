// The one walk over a recording's samples. `check` and `export` consume it.
#pragma once

#include "model/tally.h"
#include "session/sites.h"

namespace jitinject::session {

// Its views last until the consumer's call returns.
struct ResolvedSample {
  perfdata::Record record;
  perfdata::Sample fields;
  u64 position = 0;
  u64 time = 0;  // It may be one that perf made up: see perfdata::is_made_up().
  u32 pid = 0;
  u32 tid = 0;
  i32 cpu = -1;
  model::ProcessId process = 0;
  model::Threads::NameId thread_name = 0;
  std::optional<size_t> event;  // if it counts towards one of Walk::events
  u64 period = 0;

  Words frames;  // numbers of sites, innermost first

  // 0 if no outer frames were cut off, and kCut if some were. Otherwise the depth of its chain,
  // which the kernel cut if no other is deeper.
  static constexpr u32 kCut = UINT32_MAX;
  u32 cut_at = 0;
};

// Is given the records of one chunk after another. Several work at once, on different chunks.
class SampleConsumer {
 public:
  virtual ~SampleConsumer() = default;

  // Before the frames are resolved. What is refused is not counted. It is also asked about each
  // CALLCHAIN_DEFERRED record, whose frames are counted once however many samples share them.
  virtual bool selects(const ResolvedSample& /*sample*/) { return true; }
  virtual void take(const ResolvedSample& /*sample*/) {}
  // After the last sample of a chunk, on the same thread.
  virtual void digest_chunk() {}
  // Then for one chunk at a time, in the recording's order.
  virtual void end_chunk() {}
};

struct Walk {
  std::string_view pass;
  std::function<std::unique_ptr<SampleConsumer>()> make_consumer = std::make_unique<SampleConsumer>;
  std::vector<size_t> events;  // whose periods are wanted
  SiteTable* sites = nullptr;  // Without it, the numbers in `frames` mean nothing.
};

// How much of a recording has names and callers.
struct Coverage {
  model::Tallies tallies;
  std::optional<unwind::Statistics> unwinding;  // if user stacks were unwound
  bool cannot_unwind = false;  // They are of a machine that the unwinder does not know.

  u64 deepest_chain() const {
    u64 deepest = 0;
    for (const auto& [process, tally] : tallies) deepest = std::max(deepest, tally.deepest_chain());
    return deepest;
  }
};

Coverage walk_samples(Session& session, const Walk& walk, Passes& passes);

}  // namespace jitinject::session
