#include "analysis/amounts.h"

#include <algorithm>

namespace jitinject::analysis {

double count_of(std::span<const Amount> runs) { return static_cast<double>(runs.size()); }

Amount sum_of(std::span<const Amount> runs) {
  Amount sum;
  for (const Amount& run : runs) sum = {sum.value + run.value, sum.variance + run.variance};
  return sum;
}

double samples_in(Amount amount) {
  return amount.value > 0 && amount.variance > 0 ? amount.value * amount.value / amount.variance
                                                 : 0;
}

bool has_ratio(const Amounts& amounts) {
  return std::min(samples_in(sum_of(amounts.base)), samples_in(sum_of(amounts.next))) >=
         kFewestForRatio;
}
double ratio_of(const Amounts& amounts) { return mean_of(amounts.next) / mean_of(amounts.base); }
double ratio_variance(const Amounts& amounts) {
  return (1 / samples_in(sum_of(amounts.base))) + (1 / samples_in(sum_of(amounts.next)));
}

void add_to(Amounts& sum, const Amounts& more, double factor) {
  const auto add_runs = [&](std::vector<Amount>& runs, const std::vector<Amount>& others) {
    runs.resize(others.size());
    for (size_t i = 0; i < runs.size(); ++i) {
      runs[i] = {std::max(0.0, runs[i].value + (factor * others[i].value)),
                 std::max(0.0, runs[i].variance + (factor * others[i].variance))};
    }
  };
  add_runs(sum.base, more.base);
  add_runs(sum.next, more.next);
}

double mean_of(std::span<const Amount> runs) { return sum_of(runs).value / count_of(runs); }

}  // namespace jitinject::analysis
