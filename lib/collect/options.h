#pragma once

#include "collect/formula.h"
#include "collect/time_selection.h"
#include "dso/kallsyms_files.h"
#include "profile/measure.h"
#include "profile/selection.h"
#include "runtimes/runtime.h"
#include "session/session.h"

namespace jitinject::collect {

struct Options {
  // Where names come from.
  session::Options session;
  dso::KallsymsOptions kallsyms;
  bool native_lines = false;
  // An export of an early release does not say which runtime wrote its symbols or ran its threads.
  // It is one of these, if there are any.
  std::vector<const runtimes::Runtime*> likely_runtimes;
  bool as_compiled = false;  // Leave out inlined JIT frames, and what source maps say.

  // Which samples count, and for how much.
  std::string event;  // or else the first that has samples
  std::optional<TimeSelection> time;
  profile::Selection selection;
  profile::Charging charging;
  profile::Timing timing = profile::Timing::kSamples;
  std::optional<Formula> weight;
  std::string unit;
  std::vector<std::string> labels;

  // What the output needs.
  bool keep_timeline = false;  // if all samples have times
  bool needs_times = false;
};

}  // namespace jitinject::collect
