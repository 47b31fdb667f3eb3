// Finds the work that has only moved: a function was renamed or renumbered, split, merged, or
// inlined elsewhere. docs/hot.md has the rules.
#pragma once

#include "analysis/paired_runs.h"

namespace jitinject::analysis {

struct Move {
  u32 from = 0;  // the number of a function that shrank
  u32 to = 0;    // and of one that grew
  double amount = 0;
};

// No function loses more than it shrank, or gains more than it grew. What `common_factor` explains
// has not moved.
std::vector<Move> find_moves(const PairedRuns& paired, double common_factor);

}  // namespace jitinject::analysis
