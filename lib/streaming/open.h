// Opens a recording whose user stacks will all be walked.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "session/session.h"
#include "session/stack_forms.h"

namespace jitinject::streaming {

struct Opened {
  explicit Opened(std::shared_ptr<const recording::Recording> whole)
      : recording(std::move(whole)), recorded_events(recording->decoder().layouts()) {}

  std::shared_ptr<const recording::Recording> recording;
  std::vector<perfdata::EventLayout> recorded_events;  // before any stacks were replaced
  std::optional<unwind::Statistics> unwinding;         // if they were
};

// Changes the header once all records have arrived, and before anything else sees it.
using Amend = std::function<void(perfdata::Header&)>;

// Leaves the stacks as they are.
Opened open(const std::string& path, Passes& passes, const Amend& amend);

// The stacks of a pipe or a compressed recording are walked as they arrive, and only what `form`
// says is kept. Those of a plain file stay where they are.
Opened open_to_unwind(const std::string& path, const session::Options& options,
                      session::StackForm form, Passes& passes, const Amend& amend = {});

}  // namespace jitinject::streaming
