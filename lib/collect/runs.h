// For `diff`, each input is a run of its own, except that the pieces of a recording are one.
#pragma once

#include "collect/load.h"

namespace jitinject::collect {

// The inputs of each run.
std::vector<Inputs> sort_into_runs(const Inputs& inputs, Passes& passes);

// Loads one run at a time, so that only one is in memory. They may come in any order. All are in
// the terms that all have. If that shows only at the end, they come again after `start_over`.
void load_runs(std::span<const Inputs> runs, Options options, Passes& passes,
               const std::function<void(size_t run, profile::Profile)>& take,
               const std::function<void()>& start_over);

}  // namespace jitinject::collect
