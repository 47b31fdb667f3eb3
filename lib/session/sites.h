// A site is a place in code, before it has a name. Naming waits until all sites are known.
#pragma once

#include <mutex>
#include <unordered_map>

#include "base/sequence_table.h"
#include "session/session.h"

namespace jitinject::session {

struct Site {
  enum Kind : u8 { kJit, kMapped, kKernel, kUnknown };

  Kind kind = kUnknown;
  bool is_return = false;
  u32 within = 0;  // a FunctionId for kJit, a MappingId for kMapped; for kKernel, see below
  u64 offset = 0;  // into that function or file; for kKernel, the address

  // For kKernel, `within` is 0, kBeforeKsymbol, or the index of a KSYMBOL plus 1.
  static constexpr u32 kBeforeKsymbol = UINT32_MAX;  // One is there only later.

  // A call can be the last instruction of its line, or of its function.
  u64 instruction() const { return offset - (is_return && offset > 0 ? 1 : 0); }
};

// Numbers sites for all threads, so the numbers depend on their timing and must not reach a file.
class SiteTable {
 public:
  u32 add(const Site& site);
  const std::vector<Site>& all() const { return sites_; }

 private:
  std::mutex mutex_;
  SequenceTable ids_;
  std::vector<Site> sites_;
};

// One thread's way from addresses to sites.
class SiteFinder {
 public:
  enum Role : u8 { kRunning, kReturn, kKernelRunning, kKernelReturn };

  struct alignas(32) Found {
    u64 key = 0;
    u64 from_time = 0;
    u64 duration = 0;
    u32 site = 0;
    u32 process : 27 = 0;
    u32 role : 2 = 0;
    u32 verdict_bits : 3 = 0;

    model::Verdict verdict() const { return static_cast<model::Verdict>(verdict_bits); }
  };

  // Without a table it gives only verdicts, which is quicker.
  SiteFinder(const Session& session, SiteTable* table)
      : index_(session.code().index()),
        ksymbols_(session.recording().ksymbols()),
        functions_(session.functions().reader()),
        table_(table) {}

  void prefetch(model::ProcessId process, u64 address, Role role) {
    __builtin_prefetch(&slot(process, address, role));
  }

  const Found& find(model::ProcessId process, u64 address, u64 time, Role role) {
    Found& found = slot(process, address, role);
    const bool is_known = found.key == address && time - found.from_time < found.duration &&
                          found.process == process && found.role == role;
    if (!is_known) [[unlikely]]
      found = look_up(process, address, time, role);
    return found;
  }

 private:
  static constexpr unsigned kSlotBits = 16;

  // Running addresses seldom repeat, and would push out the return addresses, which do.
  Found& slot(model::ProcessId process, u64 address, Role role) {
    return cache_[hash_bits(address + process, kSlotBits) | (role & 1U) << kSlotBits];
  }
  Found look_up(model::ProcessId process, u64 address, u64 time, Role role);
  Site user_site(const model::Resolution& resolution, u64 address, bool is_return);
  u64 start_of_line(model::FunctionId function, u64 offset);

  const model::CodeIndex& index_;
  const model::SpanIndex& ksymbols_;
  std::unique_ptr<model::FunctionReader> functions_;
  std::unordered_map<model::FunctionId, std::vector<SourceLine>> lines_;
  SiteTable* table_;
  BigArray<Found> cache_{size_t{2} << kSlotBits};
};

}  // namespace jitinject::session
