// `top` and `diff` read recordings, and the pprof exports that were made of them.
#pragma once

#include "stacks/collect.h"

namespace jitinject::analysis {

// One profile of all inputs. It may have no samples.
stacks::Collected read_inputs(const stacks::Options& options, const stacks::OnExamined& on_examined,
                              Passes& passes);

// The inputs of each run: one, or the pieces of a recording.
std::vector<std::vector<std::string>> sort_into_runs(const std::vector<std::string>& inputs,
                                                     Passes& passes);

// What a profile's numbers mean.
struct Measure {
  std::string event;
  bool period_is_time = false;
  std::optional<std::string> formula;
  std::string unit;

  bool has_waits = false;

  static Measure of(const profile::Profile& profile) {
    return {profile.event, profile.period_is_time, profile.formula, profile.unit,
            profile.has_waits};
  }
};

// Throws unless the numbers of the two inputs can be added up or compared.
void require_alike(const Measure& first, const std::string& first_name, const Measure& other,
                   const std::string& other_name);

}  // namespace jitinject::analysis
