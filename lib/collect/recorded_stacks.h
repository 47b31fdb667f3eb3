// Counts and names the stacks of one recording.
#pragma once

#include "advice/report.h"
#include "collect/gap_counter.h"
#include "collect/omissions.h"
#include "collect/options.h"
#include "profile/draft.h"
#include "profile/timeline.h"
#include "session/sample_walker.h"

namespace jitinject::collect {

struct RecordedStacks {
  profile::Draft draft;  // Its locations are the sites, by their numbers.
  GapCounter gaps;       // It has counted nothing yet.
  session::Coverage coverage;
  Omissions omissions;
  Range times;                  // of the selected samples
  bool is_as_compiled = false;  // as in profile::Description
};

// `events` are those that count unless waits do, and `times` are what --time selects. The samples
// are added to the timeline, or it is ended if they have no times.
RecordedStacks count_stacks(session::Session& session, const Options& options,
                            std::vector<size_t> events, std::vector<Range> times,
                            std::optional<profile::Timeline>& timeline, Namer& namer,
                            Passes& passes);

// Names the samples of all events, and keeps no profile.
advice::Report examine(session::Session& session, const dso::KallsymsOptions& kallsyms,
                       Passes& passes);

}  // namespace jitinject::collect
