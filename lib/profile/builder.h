// Makes one profile of several drafts. This is the only place where --focus, --ignore, --hide and
// the --drop flags apply, and where a total is checked.
#pragma once

#include <deque>

#include "profile/identity.h"
#include "profile/profile.h"
#include "profile/remap.h"

namespace jitinject::profile {

// Records join the profile in the order of the samples that first use them. So the profile is the
// same however threads numbered a draft, and has no name from a stack that was left out.
class Builder {
 public:
  Builder();

  // Hears of each stack that is kept, with the numbers of its locations in the draft, from above
  // the dropped leaves. Many threads call it at once.
  using OnKept = std::function<void(Words locations, u64 samples)>;

  struct Added {
    FilterCounts filtered;
    std::vector<u32> stack_ids;  // as remap() gives them
  };

  // Throws, blaming `name`, if that takes a total to 2^63.
  Added add(Draft draft, const std::string& name, const Selection& selection,
            const OnKept& on_kept = {});

  const Totals& total() const { return total_; }
  // The stacks of the timeline are those that add() returned.
  Profile finish(Description description, std::optional<Timeline> timeline) &&;

 private:
  class Copier;

  LocationId cut_mark();

  Interner<Module, ModuleId> modules_;
  Interner<std::string, FileId> files_;
  Interner<Function, FunctionId> functions_;
  Interner<Code, CodeId> codes_;
  // A code gets its function at the end, since its file may come from a later draft.
  ById<CodeId, runtimes::ParsedSymbol*> parsed_;
  std::deque<ById<CodeId, runtimes::ParsedSymbol>> parsed_by_draft_;
  Interner<Location, LocationId> locations_;
  Interner<Owner, OwnerId> owners_;
  StackTally stacks_;
  Totals total_;
  u64 next_position_ = 0;
};

}  // namespace jitinject::profile
