#include "analysis/comparison.h"

#include <cmath>

#include "analysis/moves.h"
#include "analysis/odd_runs.h"
#include "base/error.h"

namespace jitinject::analysis {
namespace {

constexpr double kNotableWithoutGate = 5;  // percent
// A runtime decides by timing how much it compiles and collects. Where the runs are too few to show
// that, its threads are taken to vary by this much.
constexpr double kWhimOfRuntime = 0.4;

bool is_background_work(const Function& function) {
  return function.kind == CodeKind::kMarker &&
         (function.role == Role::kGc || function.role == Role::kCompiler);
}

// Stacks that lack their callers may be any function's, and so also those of one that is blamed.
bool could_be_anyones(const Change& change) {
  return change.function.kind == CodeKind::kMarker && change.function.role == Role::kUnknown;
}

void require_comparable(std::span<const Run> runs) {
  // An early export does not say how it was selected.
  const auto with_filters =
      std::ranges::find_if(runs, [](const Run& run) { return run.filters.has_value(); });
  for (const Run& run : runs) {
    require_alike(runs.front().measure, runs.front().name, run.measure, run.name);
    if (run.filters)
      require_alike(with_filters->filters, with_filters->name, run.filters, run.name);
  }
}

std::optional<profile::Cause> cause_of_growth(const PairedFunction& function) {
  if (function.waiting.growth() > function.cost.growth() / 2) return std::nullopt;
  return static_cast<profile::Cause>(std::ranges::max_element(function.causes, {}, &Sides::growth) -
                                     function.causes.begin());
}

// In the order of their numbers.
std::vector<Change> changes_of(const PairedRuns& paired) {
  std::vector<Change> changes;
  changes.reserve(paired.functions.size());
  for (const PairedFunction& function : paired.functions) {
    Change change{function.function, function.cost, function.self, function.total};
    // Pairing has seen through a minifier's names already.
    if (function.in_base && function.in_base->name != function.function.name)
      change.counterpart = function.in_base->name;
    change.cause = cause_of_growth(function);
    change.number = changes.size();
    changes.push_back(std::move(change));
  }
  return changes;
}

struct RunningTimes {
  std::vector<Amounts> amounts;  // of the rare functions together, and then of each other one
  std::vector<size_t> places;    // among those, by the function's number
};

RunningTimes running_times(const PairedRuns& paired) {
  RunningTimes running{{paired.rare}};
  for (const PairedFunction& function : paired.functions) {
    running.places.push_back(function.costs ? running.amounts.size() : 0);
    if (function.costs) running.amounts.push_back(function.costs->running);
  }
  return running;
}

// A function is judged together with the part of another that it has taken over, run by run.
void apply_moves(PairedRuns& paired, std::span<Change> changes) {
  std::vector<Move> moves =
      find_moves(paired, NoiseModel(running_times(paired).amounts).common_factor());
  std::ranges::stable_sort(moves, {}, &Move::amount);  // The largest gives the last name.
  std::map<u32, Costs> before;
  for (const auto& [from, to, amount] : moves) {
    std::optional<Costs>& source = paired.functions[from].costs;
    std::optional<Costs>& target = paired.functions[to].costs;
    if (!source || !target) continue;
    const Costs& whole = before.try_emplace(from, *source).first->second;
    source->move_to(*target, whole, amount / -changes[from].cost.growth());
    changes[from].moved -= amount;
    changes[to].moved += amount;
    changes[from].counterpart = changes[to].function.name;
    changes[to].counterpart = changes[from].function.name;
  }
}

Change::Kind kind_of(const Change& change) {
  const Growth& growth = change.judgement.plain;
  const bool has_moved = !change.counterpart.empty();
  if (std::abs(growth.amount) <= growth.noise) {
    // Among many small functions, chance alone makes some pairs look like moves.
    const double size = change.moved != 0 ? std::abs(change.moved) : change.cost.next;
    return has_moved && size > growth.noise ? Change::kMoved : Change::kWithinNoise;
  }
  if (growth.amount > 0)
    return change.total.base == 0 && !has_moved ? Change::kCame : Change::kGrew;
  return change.total.next == 0 && !has_moved ? Change::kWent : Change::kShrank;
}

void judge_functions(const PairedRuns& paired, const NoiseModel& model,
                     std::span<const size_t> places, Comparison& result) {
  result.common_factor = model.common_factor();
  result.knows_speed = model.knows_speed();
  const double notable = result.total.base * result.notable_percent / 100;
  result.shortfall = std::pow(model.noise_of_newcomer(notable) / notable, 2);

  for (Change& change : result.changes) {
    const std::optional<Costs>& costs = paired.functions[change.number].costs;
    if (!costs) {
      change.judgement.add({change.cost.growth(), std::abs(change.cost.growth())});
      continue;
    }
    if (change.cost.base == 0 && change.cost.next == 0) continue;
    change.judgement = model.judge(places[change.number]);
    const double share =
        (change.cost.base + change.cost.next) / (result.total.base + result.total.next);
    if (result.measure.has_waits()) change.judgement.add(growth_of_waits(costs->waiting, share));
    if (!has_spread(paired.totals) && is_background_work(change.function))
      change.judgement.add({0, kWhimOfRuntime * (change.cost.base + change.cost.next) / 2});
    change.kind = kind_of(change);
    change.regressed = change.judgement.plain.exceeds(result.limit()) &&
                       change.judgement.own.exceeds(result.limit());
  }
  const bool is_explained = std::ranges::any_of(result.changes, [](const Change& change) {
    return change.regressed && !could_be_anyones(change);
  });
  for (Change& change : result.changes)
    change.regressed &= !is_explained || !could_be_anyones(change);
  std::ranges::stable_sort(result.changes, std::greater{}, [](const Change& change) {
    return std::tuple(change.regressed, change.kind != Change::kWithinNoise,
                      std::abs(change.cost.growth()), change.total.base + change.total.next);
  });
}

// Without a spread, only the functions that stayed as they were can rule out a slower machine.
void judge_total(const Amounts& totals, Comparison& result) {
  const Growth growth = growth_of_total(totals);
  const double large = kLargeChange * result.total.base;
  const bool is_growth_large = growth.amount > std::max(large, result.limit());
  result.total_noise = has_spread(totals) ? growth.noise : std::max(growth.noise, large);
  const bool is_not_the_machine =
      (result.total.next / result.common_factor) - result.total.base > large && result.knows_speed;
  result.total_regressed = growth.exceeds(result.limit()) &&
                           (has_spread(totals) || (is_growth_large && is_not_the_machine));
  if (result.has_regression()) return;
  const bool has_all_shrunk =
      !has_spread(totals) && growth.amount < -large && result.common_factor < 1 - kLargeChange;
  if (is_growth_large || has_all_shrunk) result.obstacles.push_back({Obstacle::kUnexplained});
}

}  // namespace

Comparison::Outcome Comparison::outcome() const {
  if (!obstacles.empty()) return kCannotTell;
  return has_regression() ? kRegressed : kPassed;
}

bool Comparison::is_unclear(const Change& change) const {
  const double notable = total.base * notable_percent / 100;
  return !change.regressed && !(could_be_anyones(change) && has_regression()) &&
         std::min(change.judgement.plain.amount, change.judgement.own.amount) > notable;
}

bool Comparison::is_conclusive() const {
  return obstacles.empty() && shortfall <= 1 &&
         std::ranges::none_of(changes, [&](const Change& change) { return is_unclear(change); });
}

Comparison compare(std::span<Run> runs, size_t base_runs, const Terms& terms) {
  require_comparable(runs);
  choose_threads(runs);
  PairedRuns paired(runs, base_runs, terms.is_relative);
  if (paired.total.base == 0)
    throw Error(runs.front().name,
                "its samples weigh nothing, so there is no base to compare with");

  Comparison result{terms, runs.front().measure, base_runs, runs.size() - base_runs};
  for (const Run& run : runs) {
    if (!run.cpu.empty()) result.cpus.insert(run.cpu);
  }
  result.samples = paired.samples;
  result.total = paired.total;
  result.notable_percent = terms.gate > 0 ? terms.gate.value_or(0) : kNotableWithoutGate;
  result.changes = changes_of(paired);
  apply_moves(paired, result.changes);
  result.obstacles = find_odd_runs(runs, paired, result.changes);
  const bool has_odd_runs = !result.obstacles.empty();
  const RunningTimes running = running_times(paired);
  const NoiseModel model(running.amounts);
  judge_functions(paired, model, running.places, result);
  if (!terms.is_relative && !has_odd_runs) judge_total(paired.totals, result);
  if (!result.has_regression() && !has_odd_runs &&
      model.noise_of_total() > kLargeChange * result.total.base)
    result.obstacles = {{Obstacle::kTooFewSamples}};
  // Against a run that did other work, growth means nothing.
  for (Change& change : result.changes) change.regressed &= !has_odd_runs;
  result.numbers = std::move(paired.numbers);
  return result;
}

}  // namespace jitinject::analysis
