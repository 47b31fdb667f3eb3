#pragma once

#include <set>

#include "session/session.h"
#include "stacks/formula.h"
#include "stacks/pattern.h"
#include "stacks/time_selection.h"

namespace jitinject::stacks {

// Whatever is empty selects all.
struct Selection {
  std::string event;  // or else the first that has samples
  std::optional<TimeSelection> time;
  std::set<u32> pids;
  std::set<u32> tids;
  std::set<std::string> thread_names;
  std::optional<Pattern> focus;
};

struct Options {
  std::vector<std::string> inputs;
  session::Options session;
  std::string kallsyms;
  bool native_lines = false;

  Selection selection;
  std::optional<Formula> weight;
  std::string unit;
  std::vector<std::string> labels;
  u32 drop_leaf = 0;
  bool drop_unnamed = false;
  bool mark_cut = false;
  bool keep_timeline = false;
};

// How many samples of the chosen event there were, and why some are not in the profile.
struct Omissions {
  enum Filter : u8 { kTime, kPid, kTid, kThreadName, kFocus, kFilterCount };

  u64 samples = 0;
  std::array<u64, kFilterCount> filtered{};
  std::array<u64, Formula::kFaultCount> unweighable{};
};

}  // namespace jitinject::stacks
