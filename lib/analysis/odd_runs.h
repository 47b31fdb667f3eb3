// Finds the runs that did not do the work of the others, and so would make any verdict wrong.
#pragma once

#include "analysis/comparison.h"

namespace jitinject::analysis {

// `changes` are by the functions' numbers.
std::vector<Obstacle> find_odd_runs(std::span<const Run> runs, const PairedRuns& paired,
                                    std::span<const Change> changes);

}  // namespace jitinject::analysis
