// Counts the samples that a profile lacks, and puts that into words.
#pragma once

#include "collect/formula.h"
#include "collect/switches.h"
#include "profile/measure.h"
#include "profile/selection.h"

namespace jitinject::collect {

struct Omissions {
  u64 samples = 0;  // of the chosen event, left out or not
  profile::FilterCounts filtered;
  std::array<u64, Formula::kFaultCount> unweighable{};
  WaitLosses waits;

  Omissions& operator+=(const Omissions& other) {
    samples += other.samples;
    filtered += other.filtered;
    for (size_t i = 0; i < unweighable.size(); ++i) unweighable[i] += other.unweighable[i];
    waits += other.waits;
    return *this;
  }
};

// For a profile without samples. `times` are those of all samples, selected or not.
std::string why_nothing_is_left(const Omissions& omissions, const profile::Measure& measure,
                                const std::vector<std::string>& other_events, Range times);

std::vector<std::string> warnings_for(const Omissions& omissions, const profile::Measure& measure);

}  // namespace jitinject::collect
