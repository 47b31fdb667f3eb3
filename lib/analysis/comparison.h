// What grew and shrank between the base runs and the new ones.
#pragma once

#include "analysis/noise.h"
#include "analysis/run.h"

namespace jitinject::analysis {

// Runs are compared by their periods, so that they may be sampled at different rates, unless the
// user asked for weights.
inline std::string_view unit_compared(const profile::Measure& measure) {
  return measure.has_own_weights() ? std::string_view(measure.unit) : measure.period_unit();
}

// Each amount is the mean over a side's runs.
struct Sides {
  double base = 0;
  double next = 0;
};

struct Change {
  enum Kind : u8 { kWithinNoise, kGrew, kShrank, kCame, kWent };
  static constexpr std::array<std::string_view, 5> kWords{"noise", "grew", "shrank", "came",
                                                          "went"};

  Function function;
  Sides cost;
  Sides self;
  Sides total;
  Judgement judgement;
  Kind kind = kWithinNoise;
  bool regressed = false;
  u32 number = 0;  // as in Comparison::numbers
};

struct Comparison {
  profile::Measure measure;
  size_t base_runs = 0;
  size_t new_runs = 0;
  Sides samples;
  Sides total;
  std::optional<double> gate;  // percent of the base's total
  double common_factor = 1;    // see NoiseModel
  // Growth by this percent of the base's total ought to be seen.
  double notable_percent = 0;
  // How many times the samples it would take to see that. Over 1, there are too few.
  double shortfall = 0;
  std::vector<Change>
      changes;  // Regressions, then all beyond noise, then the rest; the largest first.
  // For each run, the base's first, the number of each function that was compared.
  std::vector<ById<profile::FunctionId, std::optional<u32>>> numbers;

  bool has_regression() const { return !changes.empty() && changes.front().regressed; }
  double limit() const { return total.base * gate.value_or(0) / 100; }
  // It grew by enough to matter, but that could be noise.
  bool is_unclear(const Change& change) const;
  bool is_conclusive() const;
};

// The base's runs come first. Throws unless all are of one event, and weighed and selected alike.
Comparison compare(std::span<Run> runs, size_t base_runs, std::optional<double> gate);

}  // namespace jitinject::analysis
