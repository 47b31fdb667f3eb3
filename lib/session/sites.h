// A site is a place in code, before it has a name. Naming waits until all sites are known.
#pragma once

#include <deque>

#include "base/parallel.h"
#include "base/shared_numbering.h"
#include "base/word_store.h"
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

  u64 hash() const { return offset ^ hash_bits((u64{within} << 3) | (kind << 1) | is_return, 64); }
  bool operator==(const Site&) const = default;
};

// Numbers sites for all threads, so the numbers depend on their timing and must not reach a file.
class SiteTable {
 public:
  explicit SiteTable(const Session& session);

  u32 add(const Site& site) { return numbers_.add(site); }
  // A profile has lines of JIT code, but no addresses. So all addresses of a line are one site,
  // unless they are in different inlined calls.
  u32 add_line(const Site& site, model::FunctionReader& reader);

  // The rest is for when the walk has ended. The sites come by their numbers.
  std::vector<Site> take_all() { return numbers_.take_all(); }
  // That of a site's function, with only the rows at which sites are. Null if it was not read, or
  // has been taken.
  std::unique_ptr<DebugInfo> take_debug_info(const Site& site) {
    return std::exchange(*lines_[site.within], {{}, nullptr}).info;
  }

 private:
  static constexpr u32 kUnknown = UINT32_MAX;

  // The code from `offset` on is of a line that first comes at `line_start`.
  struct LineRow {
    u32 offset = 0;
    u32 line_start = 0;
    u32 site = kUnknown;  // Any worker may fill it in.
  };
  struct Lines {
    std::vector<LineRow> rows{LineRow()};  // The first is for the code before any line.
    std::unique_ptr<DebugInfo> info;
  };

  Lines read_lines(model::FunctionId function, model::FunctionReader& reader) const;
  Lines& lines_of(model::FunctionId function, model::FunctionReader& reader);

  const debuginfo::Provider& debug_info_;
  SharedNumbering<Site> numbers_;
  BigArray<Lines*> lines_;  // by FunctionId
  PerWorker<std::deque<Lines>> made_lines_;
};

}  // namespace jitinject::session
