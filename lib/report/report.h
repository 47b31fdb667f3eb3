// What became of a recording's JIT samples, and what to do about any that have no name.
#pragma once

#include <string>
#include <vector>

#include "stacks/collect.h"

namespace jitinject::report {

struct Finding {
  std::string_view code;  // stable, for scripts; docs/troubleshooting.md lists them
  bool is_warning = false;
  std::string message;
  std::string remedy;
  u64 samples = 0;  // that it left without a name
};

struct SourceReport {
  std::string_view kind;
  std::string_view status;
  std::string path;  // where it was found, or else where it was recorded
  u64 functions = 0;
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
  model::Tally total;
  std::optional<unwind::Statistics> walks;  // if user stacks were unwound
  std::vector<Finding> findings;            // about the recording as a whole
  std::vector<ProcessReport> processes;     // those that have, or could have, JIT code

  // 100 if there are no JIT samples.
  double named_percent() const;
  std::vector<const Finding*> warnings() const;
  // For an export of several recordings.
  Report& operator+=(const Report& other);
};

Report make_report(const session::Session& session, const session::Coverage& coverage);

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

// The few files with the highest counts, as a list.
std::string worst_of(const unwind::Statistics::CountsByFile& counts);
constexpr std::string_view kBringFiles =
    "Put the recorded builds beside the input or under `--symfs DIR`, or unpack the output of "
    "`perf archive` into ~/.debug.";

// Rounded down, so that 100% means all.
std::string percent(u64 part, u64 whole);

// What the user should know of the samples and names that a profile lacks. The first is for a
// profile that has none.
std::string why_nothing_is_left(const stacks::Collected& collected);
std::vector<std::string> warnings_for(const stacks::Collected& collected, bool event_was_named);

}  // namespace jitinject::report
