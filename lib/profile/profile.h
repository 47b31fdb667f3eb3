// A profile is the distinct stacks of one event, with names. A Builder makes it from drafts.
#pragma once

#include <optional>

#include "advice/report.h"
#include "profile/measure.h"
#include "profile/records.h"
#include "profile/selection.h"
#include "profile/stack_table.h"
#include "profile/timeline.h"

namespace jitinject::profile {

// Where a profile came from, and what its numbers mean.
struct Description {
  std::string title;
  std::string program;      // the name of the one that was recorded, if that is known
  std::string cpu;          // its model, if that is known
  u8 exit_status = 0;       // of the program, if `record` ran it
  std::optional<u64> date;  // of its start, in nanoseconds since 1970
  Range times;              // of the samples, on perf's clock
  Measure measure;
  std::optional<Filters> filters;   // nothing if an export does not say
  bool lacks_native_lines = false;  // They were not asked for when an input was read.
  // An input is from a release that knew no inlined JIT frames and no source maps.
  bool is_as_compiled = false;
  std::vector<std::string> other_events;  // that have samples too, unless the user chose this one
  std::vector<std::string> warnings;      // about samples that are left out or may mislead
  std::vector<advice::Report> reports;    // one for each recording, also behind an export
};

struct Profile : Description, Records {
  StackTable stacks;
  Totals total;
  Charging charging;
  std::optional<Timeline> timeline;  // only if it was asked for, and all samples have times

  const Owner& owner_of(StackId stack) const { return owners[stacks.key(stack).owner()]; }
  auto locations_of(StackId stack) const { return stacks.key(stack).locations(); }
};

// The warnings of the description itself, without the findings of its reports.
std::vector<std::string> warnings_of(const Description& description);
// A sentence, if frame pointers may have left out callers, whose time is then charged to theirs.
std::optional<std::string> doubt_about_callers(const Description& description);

}  // namespace jitinject::profile
