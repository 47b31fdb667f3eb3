#include "analysis/paired_runs.h"

namespace jitinject::analysis {
namespace {

// Waits are measured and not sampled. Their jitter is taken to be that of sampling this often.
constexpr double kWaitingStep = 1e6;  // nanoseconds

double value_of(const profile::Totals& totals, const profile::Measure& measure) {
  return static_cast<double>(measure.has_own_weights() ? totals.weight : totals.period);
}

std::vector<Candidate> candidates_in(const Run& run, std::span<const HotSpot> spots, u64 samples) {
  std::vector<Candidate> candidates;
  candidates.reserve(spots.size());
  for (const HotSpot& hot : spots) {
    candidates.push_back({run.functions[hot.spot.function],
                          static_cast<double>(hot.total.samples) / static_cast<double>(samples),
                          run.codes[hot.spot.function]});
  }
  return candidates;
}

// One run's compared functions, and the way from its amounts to those of its side.
struct PlacedRun {
  const Run& run;
  bool is_base;
  size_t index;  // within its side
  double runs;   // of its side
  std::vector<HotSpot> spots = run.compared_functions();
  profile::Totals whole{};
  std::vector<u32> numbers;
  double scale = 1;

  double value(const profile::Totals& totals) const {
    return scale * value_of(totals, run.measure);
  }
  void add_mean(Sides& sides, double amount) const {
    (is_base ? sides.base : sides.next) += amount / runs;
  }
  void add(Amounts& amounts, Amount more) const {
    Amount& amount = (is_base ? amounts.base : amounts.next)[index];
    amount = {amount.value + more.value, amount.variance + more.variance};
  }

  Amount waiting(const HotSpot& hot) const {
    const auto time = static_cast<double>(hot.cost.weight - hot.states.front());
    return {scale * time, scale * scale * time * kWaitingStep};
  }
  Amount running(const HotSpot& hot) const {
    const double variance =
        run.measure.has_own_weights() ? hot.weight_variance : hot.period_variance;
    return {value(hot.cost) - waiting(hot).value, scale * scale * variance};
  }
};

void add_function(const PlacedRun& placed, const HotSpot& hot, PairedFunction& paired) {
  const Function& function = placed.run.functions[hot.spot.function];
  (placed.is_base ? paired.in_base : paired.in_next) = PairedFunction::Sighting{
      function.name, function.line, placed.run.codes[hot.spot.function].hash};
  const double cost = placed.value(hot.cost);
  placed.add_mean(paired.cost, cost);
  placed.add_mean(paired.self, placed.value(hot.self));
  placed.add_mean(paired.total, placed.value(hot.total));
  placed.add_mean(paired.waiting, placed.waiting(hot).value);
  for (size_t cause = 0; cause < hot.causes.size() && hot.cost.weight > 0; ++cause)
    placed.add_mean(paired.causes[cause], cost * static_cast<double>(hot.causes[cause]) /
                                              static_cast<double>(hot.cost.weight));
  if (!paired.costs) return;
  placed.add(paired.costs->running, placed.running(hot));
  placed.add(paired.costs->waiting, placed.waiting(hot));
}

void add_run(const PlacedRun& placed, PairedRuns& paired) {
  placed.add_mean(paired.samples, static_cast<double>(placed.whole.samples));
  placed.add_mean(paired.total, placed.value(placed.whole));
  auto& numbers = paired.numbers.emplace_back(placed.run.functions.size());
  auto& costs = paired.costs_by_run.emplace_back();
  for (size_t i = 0; i < placed.spots.size(); ++i) {
    const HotSpot& hot = placed.spots[i];
    PairedFunction& function = paired.functions[placed.numbers[i]];
    numbers[hot.spot.function] = placed.numbers[i];
    costs.emplace_back(placed.numbers[i], placed.value(hot.cost));
    add_function(placed, hot, function);
    placed.add(paired.totals, placed.running(hot));
    placed.add(paired.totals, placed.waiting(hot));
    if (!function.costs) placed.add(paired.rare, placed.running(hot));
  }
  for (const Call& call : placed.run.calls) {
    const auto [callee, caller] = std::pair(numbers[call.callee], numbers[call.caller]);
    if (!callee || !caller) continue;
    PairedRuns::CallCost& sums = paired.calls[{*callee, *caller}];
    placed.add_mean(sums.all, placed.value(call.cost));
    if (call.is_direct) placed.add_mean(sums.direct, placed.value(call.cost));
  }
}

}  // namespace

void Costs::move_to(Costs& target, const Costs& whole, double part) {
  for (const auto kind : {&Costs::running, &Costs::waiting}) {
    add_to(target.*kind, whole.*kind, part);
    Amounts values = whole.*kind;
    for (std::vector<Amount>* side : {&values.base, &values.next}) {
      for (Amount& run : *side) run.variance = 0;
    }
    add_to(this->*kind, values, -part);
  }
}

PairedRuns::PairedRuns(std::span<const Run> runs, size_t base_runs, bool is_relative) {
  constexpr double kLeastPresence = 0.0999;
  Pairing pairing;
  std::vector<PlacedRun> all;
  std::vector<Sides> presence;  // the part of the runs that have each function
  Sides unscaled;
  for (size_t i = 0; i < runs.size(); ++i) {
    const bool is_base = i < base_runs;
    PlacedRun& placed = all.emplace_back(
        PlacedRun{runs[i], is_base, is_base ? i : i - base_runs,
                  static_cast<double>(is_base ? base_runs : runs.size() - base_runs)});
    for (const HotSpot& hot : placed.spots) placed.whole += hot.cost;
    placed.numbers = pairing.add_run(candidates_in(runs[i], placed.spots, placed.whole.samples));
    presence.resize(pairing.size());
    for (const u32 number : placed.numbers) placed.add_mean(presence[number], 1);
    placed.add_mean(unscaled, placed.value(placed.whole));
  }

  totals = rare = {std::vector<Amount>(base_runs), std::vector<Amount>(runs.size() - base_runs)};
  for (u32 number = 0; number < pairing.size(); ++number) {
    PairedFunction& function =
        functions.emplace_back(PairedFunction{pairing[number], pairing.file_of(number)});
    if (std::max(presence[number].base, presence[number].next) > kLeastPresence)
      function.costs = {rare, rare};
  }
  for (PlacedRun& placed : all) {
    if (const double own = placed.value(placed.whole); is_relative && own > 0)
      placed.scale = unscaled.base / own;
    add_run(placed, *this);
  }
}

}  // namespace jitinject::analysis
