// What became of a recording's samples, and what to do about any that lack names or callers.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "advice/name_gaps.h"
#include "model/tally.h"
#include "unwind/walk.h"

namespace jitinject::session {
class Session;
struct Coverage;
}  // namespace jitinject::session

namespace jitinject::advice {

// A terminal or a page shows no more, and `check` has them all.
constexpr size_t kMostWarningsShown = 10;

struct Finding {
  std::string_view code;  // one of kCodes
  bool is_warning = false;
  std::string message;
  std::string remedy;
  u64 samples = 0;  // in JIT code, that it left without a name
};

struct SourceReport {
  std::string_view kind;
  std::string_view status;
  std::string path;  // where it was found, or else where it was recorded
  u64 functions = 0;
  bool has_lines = false;
  std::vector<std::string> searched;
  std::vector<std::string> mended;
};

struct ProcessReport {
  u32 pid = 0;
  std::string name;
  std::string_view runtime;          // empty if unknown
  std::optional<u32> inherits_from;  // the ancestor whose dumps and maps it uses
  model::Tally tally;
  std::vector<SourceReport> sources;
  std::vector<std::string> mended;
  std::vector<Finding> findings;
};

struct Report {
  std::string input;
  bool is_known = true;  // An export of an early release has no counts or findings.
  model::Tally total;
  // What --min-named judges: the samples in JIT code, and for CPython those that have trampolines
  // in their call chain, which are named if all of those are.
  u64 judged = 0;
  u64 judged_named = 0;
  std::optional<unwind::Statistics> walks;  // if user stacks were unwound
  std::vector<Finding> findings;            // about the recording as a whole
  std::vector<ProcessReport> processes;     // those that have, or could have, JIT code

  // 100 if no sample is judged.
  double named_percent() const;
  std::vector<const Finding*> all_findings() const;
};

// One report of several inputs, which has the name of the first.
Report sum_of(std::span<const Report> reports);

// Without `gaps`, it says nothing of native and kernel names.
Report make_report(const session::Session& session, const session::Coverage& coverage,
                   const NameGaps* gaps = nullptr);

std::string as_text(const Report& report);
// One line that counts the walks by why they stopped.
std::string as_text(const unwind::Statistics& walks);

// What a run wrote.
struct Written {
  std::string output;
  std::vector<std::string> images;
  u64 functions = 0;
  bool addresses_kept = false;
};
std::string as_json(const Report& report, const Written* written);

// Rounded down, so that 100% means all.
std::string percent(u64 part, u64 whole);

}  // namespace jitinject::advice
