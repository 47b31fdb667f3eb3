// Which JIT function was at an address of a process at a time. docs/architecture.md has the rules.
#pragma once

#include <deque>

#include "base/target.h"
#include "model/functions.h"
#include "model/processes.h"

namespace jitinject::model {

// Numbers a function's presence at an address of a process, across all processes.
using LoadId = u32;

// A process's loads from its dumps, or those from its perf maps. Each span's item is a FunctionId,
// and its time is 0 if that is not known.
struct CodeSet {
  u32 pid = 0;
  Target target;
  SpanIndex index;
  LoadId first_load = 0;

  LoadId id_of(const Span& span) const { return first_load + (&span - index.spans().data()); }
};

enum class Verdict : u8 {
  kFromDump,
  kFromMap,
  kInjected,     // in an image that an earlier injection made
  kLoadedLater,  // JIT code whose only load is later than the grace period allows
  kUndescribed,  // executable anonymous memory that nothing describes
  kNative,
  kUnmapped,
};
constexpr size_t kVerdictCount = 7;

constexpr bool is_named(Verdict verdict) { return verdict <= Verdict::kInjected; }
constexpr bool is_jit(Verdict verdict) { return verdict <= Verdict::kUndescribed; }

struct Resolution {
  Verdict verdict = Verdict::kUnmapped;
  const CodeSet* set = nullptr;  // with `span`, for kFromDump and kFromMap
  const Span* span = nullptr;
  MappingCover memory;
  // The answer is the same for all of these.
  Range addresses;
  Range times;

  LoadId load() const { return set->id_of(*span); }
};

class CodeIndex {
 public:
  enum class Origin : u8 { kDump, kMap };

  // A sample up to `grace` nanoseconds before a load can belong to it: some runtimes log code
  // only after it has begun to run.
  CodeIndex(const Processes& processes, u64 grace);

  // At most one set of each origin for a process.
  void add(ProcessId process, Origin origin, Target target, SpanIndex loads);

  u64 grace() const { return grace_; }
  const std::deque<CodeSet>& sets() const { return sets_; }
  size_t load_count() const { return load_count_; }
  // A process's own sets, the perf maps' first.
  std::vector<const CodeSet*> own_sets(ProcessId process) const;
  // Those and the ones it inherits.
  std::vector<const CodeSet*> visible_sets(ProcessId process) const;

  Resolution resolve(ProcessId process, u64 address, u64 time) const {
    return resolve(process, address, time, processes_->mapping_at(process, address, time));
  }
  // For a caller that already knows what is mapped there and then.
  Resolution resolve(ProcessId process, u64 address, u64 time, const MappingCover& memory) const;

 private:
  struct Own {
    const CodeSet* dump = nullptr;
    const CodeSet* map = nullptr;
  };
  struct Found {
    const CodeSet* set = nullptr;
    const Span* span = nullptr;
  };
  struct Candidates {
    Found current;
    Found next;
  };

  Candidates search(const CodeSet* Own::* kind, ProcessId process, u64 address, u64 time,
                    Resolution& resolution) const;
  bool is_displaced(const Span& load, ProcessId process, u64 address, u64 time,
                    Resolution& resolution) const;

  const Processes* processes_;
  u64 grace_;
  std::deque<CodeSet> sets_;
  std::vector<Own> own_;
  size_t load_count_ = 0;
};

}  // namespace jitinject::model
