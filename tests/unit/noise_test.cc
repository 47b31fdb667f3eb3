#include "analysis/noise.h"

#include <algorithm>
#include <cmath>

#include "catch.h"

namespace jitinject::analysis {
namespace {

struct Scenario {
  size_t runs = 1;
  double machine = 1;         // how much longer all takes in the new runs
  double new_period = 1;      // that of the base is 1
  double unsteadiness = 0;    // of each function, from run to run
  double tenth_function = 1;  // its own factor in the new runs
};

// Sizes fall off as real ones do: the largest has an eighth, and half have under five samples.
class Simulation {
 public:
  static constexpr size_t kFunctions = 2000;

  Simulation(const Scenario& scenario, u64 seed) : dice_(seed) {
    for (size_t rank = 1; rank <= kFunctions; ++rank) {
      const double size = 5000 / static_cast<double>(rank);
      const double factor = scenario.machine * (rank == 10 ? scenario.tenth_function : 1);
      Amounts& function = functions_.emplace_back();
      for (size_t run = 0; run < scenario.runs; ++run) {
        function.base.push_back(sample(size, 1, scenario.unsteadiness));
        function.next.push_back(sample(size * factor, scenario.new_period, scenario.unsteadiness));
      }
    }
  }

  // With no threshold at all, which is the gate at its most jumpy.
  std::vector<size_t> regressions() const {
    const NoiseModel model(functions_);
    std::vector<size_t> ranks;
    for (size_t i = 0; i < kFunctions; ++i) {
      const Judgement judgement = model.judge(i);
      if (judgement.plain.exceeds(0) && judgement.own.exceeds(0)) ranks.push_back(i + 1);
    }
    return ranks;
  }

  bool has_total_grown() const {
    Amounts totals;
    for (const Amounts& function : functions_) add_to(totals, function);
    return has_spread(totals) && growth_of_total(totals).exceeds(0);
  }

 private:
  double uniform() { return (static_cast<double>(dice_.below(1 << 30)) + 0.5) / (1 << 30); }
  double normal() { return std::sqrt(-2 * std::log(uniform())) * std::cos(2 * M_PI * uniform()); }

  double poisson(double mean) {
    if (mean > 30) return std::max(0.0, std::round(mean + (std::sqrt(mean) * normal())));
    double count = 0;
    double left = uniform();
    double chance = std::exp(-mean);
    while (left > chance) {
      left -= chance;
      chance *= mean / ++count;
    }
    return count;
  }

  Amount sample(double time, double period, double unsteadiness) {
    if (unsteadiness > 0) time *= std::exp(unsteadiness * normal());
    const double count = poisson(time / period);
    return {count * period, count * period * period};
  }

  Dice dice_;
  std::vector<Amounts> functions_;
};

size_t false_alarms(const Scenario& scenario, size_t trials) {
  size_t alarms = 0;
  for (size_t seed = 0; seed < trials; ++seed) {
    const Simulation simulation(scenario, seed);
    // A slower machine is meant to fail the total.
    alarms += !simulation.regressions().empty() ||
              (scenario.machine == 1 && simulation.has_total_grown());
  }
  return alarms;
}

}  // namespace

TEST_CASE("noise alone trips the gate in under 1% of comparisons") {
  CHECK(false_alarms({}, 201) <= 2);
  CHECK(false_alarms({.runs = 3, .machine = 1.3, .new_period = 2, .unsteadiness = 0.1}, 101) <= 1);
}

// It is hidden because it takes a while, and gives the figures in docs/hot.md.
TEST_CASE("false alarms in 1,000 comparisons", "[.simulation]") {
  for (const Scenario& scenario :
       {Scenario{}, Scenario{.machine = 1.3}, Scenario{.runs = 3, .unsteadiness = 0.03},
        Scenario{.runs = 3, .unsteadiness = 0.1}, Scenario{.runs = 2, .unsteadiness = 0.1}}) {
    const size_t alarms = false_alarms(scenario, 1000);
    WARN(scenario.runs << " runs, machine " << scenario.machine << ", unsteadiness "
                       << scenario.unsteadiness << ": " << alarms);
    CHECK(alarms < 10);
  }
}

TEST_CASE("a function that grows by 1% of the whole is found among 2,000") {
  for (const Scenario& scenario :
       {Scenario{.tenth_function = 1.8}, Scenario{.machine = 1.3, .tenth_function = 1.8}}) {
    for (u64 seed = 0; seed < 10; ++seed)
      CHECK(std::ranges::count(Simulation(scenario, seed).regressions(), 10) == 1);
  }
}

}  // namespace jitinject::analysis
