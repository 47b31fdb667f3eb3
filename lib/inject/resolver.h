// Finds the JIT addresses in samples, notes what it saw, and moves them if asked to. It works in
// place, which is quicker than session::walk_samples(), and a test holds it to the same answers.
#pragma once

#include <unordered_map>

#include "base/parallel.h"
#include "inject/answer_cache.h"
#include "inject/seen_code.h"
#include "inject/word_filter.h"
#include "model/last_mapping.h"
#include "perfdata/registers.h"
#include "session/session.h"

namespace jitinject::inject {

struct ResolveOptions {
  // With both, addresses move. With a window alone, user stacks are searched for words that lie in
  // it, which would rule it out.
  const image::Placement* placement = nullptr;
  Range window;
  bool collect_ranges = false;
};

class Resolvers;

// One worker's part of a pass. It allocates only for a process or an address that is new to it.
class Resolver {
 public:
  explicit Resolver(Resolvers& pass);

  // Starts fetching what resolve() will need. The recording streams through the processor's caches
  // and pushes our answers out of them, so this is worth calling a few samples ahead.
  void prefetch(const perfdata::Sample& sample);
  // `record` lies in writable memory, and `sample` is its fields.
  void resolve(const perfdata::Record& record, const perfdata::Sample& sample, u64 position);
  void merge_into(SeenCode& seen_code);

 private:
  struct ProcessState {
    model::Tally tally;
    WordFilter filter;
    bool has_code = false;
    CallerCache callers;
    model::Resolution last_found;
  };

  void switch_process();
  void drop_states();
  CachedAnswer ask_index(u64 address, Range limits);
  void note_range(const model::Resolution& found);
  Answer look_up_leaf(u64 address);
  Answer look_up_caller(u64 address);
  CallerCache::Entry cache_caller(u64 address);

  Answer move_leaf(const u8* field);
  void resolve_chain(const perfdata::Sample& sample);
  void resolve_callers(Bytes callers);
  void resolve_user_state(const perfdata::Sample& sample, const perfdata::RegisterNumbers& numbers);
  template <class Word>
  void move_return_address(const u8* field);

  Resolvers& pass_;
  std::optional<perfdata::RegisterNumbers> registers_;
  Ticks ticks_;
  std::vector<u32> hits_;
  std::unordered_map<model::ProcessId, ProcessState> states_;
  model::Tallies tallies_;  // from states that were dropped
  LeafCache leaves_;
  ChainMemo memo_;
  size_t cached_bytes_ = 0;
  model::LastMapping last_mapping_;
  AddressSpace space_;
  SampledRanges sampled_ranges_;

  // The sample at hand
  perfdata::SampleId id_;
  u64 position_ = 0;
  u64 time_ = 0;
  u16 tick_ = 0;
  model::ProcessId process_ = 0;
  ProcessState* state_ = nullptr;
  u32 state_pid_ = 0;
  Range state_times_;
};

// The resolvers of one pass, and what they share. Of `seen_code` they only set flags.
class Resolvers {
 public:
  Resolvers(const session::Session& session, AddressSpace space, const ResolveOptions& how);

  Resolver& local() { return workers_.local(*this); }
  SeenCode finish() && {
    workers_.for_each([&](Resolver& worker) { worker.merge_into(seen_code); });
    return std::move(seen_code);
  }

 private:
  friend class Resolver;

  // A few ranges that cover a process's code, inherited code included.
  const std::vector<Range>& code_ranges(model::ProcessId id) const {
    return ranges_[range_numbers_[id]];
  }

  const recording::Recording& recording;
  const jit::Code& code;
  ResolveOptions options;
  Target target;
  u64 pointer_mask;
  SeenCode seen_code;

  std::vector<std::vector<Range>> ranges_{1};  // The first is for processes without code.
  std::vector<u32> range_numbers_;             // by ProcessId
  PerWorker<Resolver> workers_;
};

}  // namespace jitinject::inject
