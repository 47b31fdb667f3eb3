// What `diff` keeps of one run, so that it need not hold all their profiles at once.
#pragma once

#include "analysis/calls.h"
#include "analysis/hot_spots.h"
#include "analysis/pairing.h"

namespace jitinject::analysis {

struct Run {
  struct Thread {
    std::string name;
    bool is_idle = false;     // by this run alone
    bool is_compared = true;  // see choose_threads()
  };

  std::string name;
  profile::Measure measure;
  std::optional<profile::Filters> filters;
  ById<profile::FunctionId, Function> functions;
  std::string cpu;
  u8 exit_status = 0;
  ById<profile::FunctionId, KnownCode> codes;
  std::vector<Call> calls;
  std::vector<Thread> threads;  // the busiest first; without waits, one stands for all
  std::vector<HotSpot> spots;   // for each thread and function

  static Run of(std::string name, const profile::Profile& profile);

  // One for each function that the compared threads ran, in the order of `functions`.
  std::vector<HotSpot> compared_functions() const;
};

// Leaves out the threads that are idle in all runs. If each run chose for itself, a thread near the
// limit would count on one side only, and all its waits would be a regression. Threads pair by
// their names, and those of one name by how busy they are.
void choose_threads(std::span<Run> runs);

}  // namespace jitinject::analysis
