// Which JIT function was at an address of a process at a time. docs/architecture.md has the rules.
#pragma once

#include <deque>

#include "base/target.h"
#include "model/functions.h"
#include "model/processes.h"

namespace jitinject::model {

// Numbers a function's presence at an address of a process, across all processes.
using LoadId = u32;

// Loads from dumps, or from perf maps: all of one process's own, or those of one file that several
// processes share. Each span's item is a FunctionId, and its time is 0 if that is not known.
struct CodeSet {
  struct Writer {
    u64 from_time = 0;
    u32 pid = 0;
  };

  std::vector<Writer> writers;  // in time order; the first stands for all earlier times too
  Target target;
  SpanIndex index;
  LoadId first_load = 0;
  bool is_shared = false;
  bool ends_with_mapping =
      false;  // Each load has the time of a mapping, and lasts as long as that.

  LoadId id_of(const Span& span) const { return first_load + (&span - index.spans().data()); }
  u32 pid_of(const Span& span) const;
};

// What an address is. The order matters: named JIT code, unnamed JIT code, other code, no code.
enum class AddressClass : u8 {
  kFromJitdump,
  kFromPerfMap,
  kInjected,     // in an image that an earlier injection made
  kLoadedLater,  // JIT code whose only load is later than the grace period allows
  kUndescribed,  // executable anonymous memory that nothing describes
  kNative,
  kUnmapped,
};
constexpr size_t kAddressClassCount = 7;

constexpr bool is_named(AddressClass address_class) {
  return address_class <= AddressClass::kInjected;
}
constexpr bool is_jit(AddressClass address_class) {
  return address_class <= AddressClass::kUndescribed;
}
constexpr bool is_code(AddressClass address_class) {
  return address_class <= AddressClass::kNative;
}

struct Resolution {
  AddressClass address_class = AddressClass::kUnmapped;
  const CodeSet* set = nullptr;  // with `span`, for kFromJitdump and kFromPerfMap
  const Span* span = nullptr;
  MappingCover memory;
  // The answer is the same for all of these.
  Range addresses;
  Range times;

  LoadId load() const { return set->id_of(*span); }
};

class CodeIndex {
 public:
  enum class Origin : u8 { kJitdump, kPerfMap, kCwasm };  // The last counts as a dump.

  // A sample up to `grace` nanoseconds before a load can belong to it: some runtimes log code
  // only after it has begun to run.
  CodeIndex(const Processes& processes, u64 grace);

  // Each owner sees the loads of its own lifetime. After the last set, freeze().
  void add(std::span<const ProcessId> owners, Origin origin, CodeSet set);
  void freeze();

  const Processes& processes() const { return *processes_; }
  u64 grace() const { return grace_; }
  const std::deque<CodeSet>& sets() const { return sets_; }
  size_t load_count() const { return load_count_; }
  // A process's own sets, the perf maps' first.
  std::span<const CodeSet* const> own_sets(ProcessId process) const { return own(process).sets; }

  // `memory` is what is mapped there and then, which callers remember from one address to the next.
  Resolution resolve(ProcessId process, u64 address, u64 time, const MappingCover& memory) const;

 private:
  struct Own {
    std::vector<const CodeSet*> sets;
    size_t map_count = 0;

    std::span<const CodeSet* const> from(Origin origin) const {
      return origin == Origin::kPerfMap ? std::span(sets).first(map_count)
                                        : std::span(sets).subspan(map_count);
    }
  };
  struct Found {
    const CodeSet* set = nullptr;
    const Span* span = nullptr;
  };
  struct Candidates {
    Found current;
    Found next;

    void offer_current(Found found) {
      if (!current.span || current.span->is_older_than(*found.span)) current = found;
    }
    void offer_next(Found found) {
      if (!next.span || found.span->is_older_than(*next.span)) next = found;
    }
  };

  const Own& own(ProcessId process) const { return owns_[own_numbers_[process]]; }
  const ForkTree::Holdings& holdings(Origin origin, bool is_shared_memory) const;
  Candidates search(Origin origin, ProcessId process, u64 address, u64 time,
                    Resolution& resolution) const;
  bool is_displaced(const Span& load, ProcessId process, u64 address, u64 time,
                    Resolution& resolution) const;

  const Processes* processes_;
  u64 grace_;
  std::deque<CodeSet> sets_;
  std::vector<Own> owns_{1};      // The first is empty.
  std::vector<u32> own_numbers_;  // by ProcessId
  ForkTree::Holdings dumps_at_forks_;
  ForkTree::Holdings dumps_ever_;
  ForkTree::Holdings maps_;
  size_t load_count_ = 0;
};

}  // namespace jitinject::model
