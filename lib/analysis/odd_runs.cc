#include "analysis/odd_runs.h"

#include <algorithm>
#include <ranges>

namespace jitinject::analysis {
namespace {

constexpr double kFurthestFromMedian = 2;

// Any two runs of a runtime have rows such as [compiler threads] in common.
bool is_telling(const Change& change) {
  return change.function.kind == CodeKind::kJit || change.function.kind == CodeKind::kNative;
}

// It takes three runs to tell which is the odd one.
bool has_odd_total(std::vector<Amount> side, size_t run) {
  if (side.size() < 3) return false;
  const double own = side[run].value;
  std::ranges::sort(side, {}, &Amount::value);
  const double median = side[side.size() / 2].value;
  return own > median * kFurthestFromMedian || own < median / kFurthestFromMedian;
}

// For each run, whether it lacks nearly all that the base's other runs do.
std::vector<bool> lacks_the_work(const PairedRuns& paired, std::span<const Change> changes) {
  const size_t base_runs = paired.totals.base.size();
  double of_base = 0;
  double moved_away = 0;  // of the functions that the new runs lack
  for (const Change& change : changes | std::views::filter(is_telling)) {
    of_base += change.cost.base;
    if (change.total.next == 0) moved_away -= change.moved;
  }

  std::vector<bool> lacks;
  for (const auto& costs : paired.costs_by_run) {
    const bool is_base = lacks.size() < base_runs;
    double common = is_base ? 0 : moved_away;
    double own = 0;  // the run's part of the base's mean
    for (const auto& [number, cost] : costs) {
      if (!is_telling(changes[number])) continue;
      common += changes[number].cost.base;
      if (is_base) own += cost / static_cast<double>(base_runs);
    }
    lacks.push_back((!is_base || base_runs > 1) && common - own < kLeastInCommon * (of_base - own));
  }
  return lacks;
}

}  // namespace

std::vector<Obstacle> find_odd_runs(std::span<const Run> runs, const PairedRuns& paired,
                                    std::span<const Change> changes) {
  const auto& [base, next] = paired.totals;
  const std::vector<bool> lacks = lacks_the_work(paired, changes);
  std::vector<Obstacle> odd;
  for (size_t run = 0; run < runs.size(); ++run) {
    const bool is_outlier =
        run < base.size() ? has_odd_total(base, run) : has_odd_total(next, run - base.size());
    if (runs[run].exit_status != 0) {
      odd.push_back({Obstacle::kFailedRun, runs[run].name, runs[run].exit_status});
    } else if (lacks[run] || is_outlier) {
      odd.push_back({Obstacle::kUnlikeRun, runs[run].name});
    }
  }
  return odd;
}

}  // namespace jitinject::analysis
