// What grew and shrank between the base runs and the new ones.
#pragma once

#include <set>

#include "analysis/paired_runs.h"

namespace jitinject::analysis {

// Runs are compared by their periods, so that they may be sampled at different rates, unless the
// user asked for weights.
inline std::string_view unit_compared(const profile::Measure& measure) {
  return measure.has_own_weights() ? std::string_view(measure.unit) : measure.period_unit();
}

// One run a side may differ by this part of the base's total for no reason but the machine.
constexpr double kLargeChange = 0.25;

struct Change {
  enum Kind : u8 { kWithinNoise, kGrew, kShrank, kCame, kWent, kMoved };
  static constexpr std::array<std::string_view, 6> kWords{"noise", "grew", "shrank",
                                                          "came",  "went", "moved"};

  Function function;
  Sides cost;
  Sides self;
  Sides total;
  double moved = 0;         // the cost that came from other functions, or if negative went to them
  std::string counterpart;  // the name of the one with the largest part in that
  Judgement judgement;      // without what moved
  std::optional<profile::Cause> cause;  // that grew most, or nothing if waiting did
  Kind kind = kWithinNoise;
  bool regressed = false;
  u32 number = 0;  // as in Comparison::numbers
};

// A reason why the runs cannot tell whether there is a regression.
struct Obstacle {
  enum Kind : u8 { kFailedRun, kUnlikeRun, kTooFewSamples, kUnexplained };

  Kind kind;
  std::string run{};  // for the first two
  u8 exit_status = 0;
};

struct Terms {
  std::optional<double> gate;  // percent of the base's total
  bool is_relative = false;    // Only shares are judged.
};

struct Comparison : Terms {
  enum Outcome : u8 { kPassed, kRegressed, kCannotTell };
  static constexpr std::array<std::string_view, 3> kOutcomes{"passed", "regressed", "cannot-tell"};

  profile::Measure measure;
  size_t base_runs = 0;
  size_t new_runs = 0;
  std::set<std::string> cpus;  // the models that the runs name
  Sides samples;
  Sides total;
  double total_noise = 0;  // Less growth of the total would not have been seen.
  bool total_regressed = false;
  // See NoiseModel for these two.
  double common_factor = 1;
  bool knows_speed = false;
  // Growth by this percent of the base's total ought to be seen.
  double notable_percent = 0;
  // How many times the samples it would take to see that. Over 1, there are too few.
  double shortfall = 0;
  std::vector<Obstacle> obstacles;
  // Regressions, then all beyond noise, then the rest; the largest first.
  std::vector<Change> changes;
  // For each run, the base's first, the number of each function that was compared.
  std::vector<ById<profile::FunctionId, std::optional<u32>>> numbers;

  bool has_regression() const {
    return total_regressed || (!changes.empty() && changes.front().regressed);
  }
  Outcome outcome() const;
  double limit() const { return total.base * gate.value_or(0) / 100; }
  // It grew by enough to matter, but that could be noise.
  bool is_unclear(const Change& change) const;
  bool is_conclusive() const;
};

// The base's runs come first. Throws unless all are of one event, and weighed and selected alike.
Comparison compare(std::span<Run> runs, size_t base_runs, const Terms& terms);

}  // namespace jitinject::analysis
