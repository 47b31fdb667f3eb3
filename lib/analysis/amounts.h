// A function's costs, run by run.
#pragma once

#include <span>
#include <vector>

namespace jitinject::analysis {

// A cost in one run, and its variance from sampling alone.
struct Amount {
  double value = 0;
  double variance = 0;
};

// One function's, or the sum of several, in each run.
struct Amounts {
  std::vector<Amount> base;
  std::vector<Amount> next;
};

// With fewer samples on a side, a ratio of times says nothing.
constexpr double kFewestForRatio = 20;

double count_of(std::span<const Amount> runs);
Amount sum_of(std::span<const Amount> runs);
double mean_of(std::span<const Amount> runs);
// As many samples of equal weight would be as uncertain.
double samples_in(Amount amount);
// With a negative `factor`, it takes a part of `more` away.
void add_to(Amounts& sum, const Amounts& more, double factor = 1);

bool has_ratio(const Amounts& amounts);
// Of the new mean to the base's.
double ratio_of(const Amounts& amounts);
// Of the ratio's logarithm.
double ratio_variance(const Amounts& amounts);

}  // namespace jitinject::analysis
