#include "analysis/comparison.h"

#include <cmath>

#include "analysis/pairing.h"
#include "base/error.h"

namespace jitinject::analysis {
namespace {

constexpr double kNotableWithoutGate = 5;  // percent

double value_of(const profile::Totals& totals, const profile::Measure& measure) {
  return static_cast<double>(measure.has_own_weights() ? totals.weight : totals.period);
}

std::vector<Candidate> candidates_in(const Run& run, std::span<const HotSpot> spots, u64 samples) {
  std::vector<Candidate> candidates;
  candidates.reserve(spots.size());
  for (const HotSpot& hot : spots) {
    candidates.push_back({run.functions[hot.spot.function],
                          static_cast<double>(hot.total.samples) / static_cast<double>(samples)});
  }
  return candidates;
}

// Gives each function a Change with its means, and returns what it took in each run.
std::vector<Amounts> pair_runs(std::span<const Run> base, std::span<const Run> next,
                               Comparison& result) {
  Pairing pairing;
  std::vector<Amounts> amounts;
  const auto add_side = [&](std::span<const Run> runs, double Sides::* side,
                            std::vector<Amount> Amounts::* series) {
    const auto count = static_cast<double>(runs.size());
    for (size_t index = 0; index < runs.size(); ++index) {
      const Run& run = runs[index];
      const std::vector<HotSpot> spots = run.compared_functions();
      profile::Totals total;
      for (const HotSpot& hot : spots) total += hot.cost;
      result.samples.*side += static_cast<double>(total.samples) / count;
      result.total.*side += value_of(total, run.measure) / count;

      const std::vector<u32> numbers = pairing.add_run(candidates_in(run, spots, total.samples));
      auto& by_function = result.numbers.emplace_back(run.functions.size());
      amounts.resize(pairing.size(),
                     {std::vector<Amount>(base.size()), std::vector<Amount>(next.size())});
      result.changes.resize(pairing.size());
      for (size_t i = 0; i < numbers.size(); ++i) {
        const HotSpot& hot = spots[i];
        by_function[hot.spot.function] = numbers[i];
        const double cost = value_of(hot.cost, run.measure);
        (amounts[numbers[i]].*series)[index] = {
            cost, run.measure.has_own_weights() ? hot.weight_variance : hot.period_variance};
        result.changes[numbers[i]].cost.*side += cost / count;
        result.changes[numbers[i]].self.*side += value_of(hot.self, run.measure) / count;
        result.changes[numbers[i]].total.*side += value_of(hot.total, run.measure) / count;
      }
    }
  };
  add_side(base, &Sides::base, &Amounts::base);
  add_side(next, &Sides::next, &Amounts::next);
  for (u32 i = 0; i < pairing.size(); ++i) {
    result.changes[i].function = pairing[i];
    result.changes[i].number = i;
  }
  return amounts;
}

Change::Kind kind_of(const Change& change) {
  const Growth& growth = change.judgement.plain;
  if (std::abs(growth.amount) <= growth.noise) return Change::kWithinNoise;
  if (growth.amount > 0) return change.total.base == 0 ? Change::kCame : Change::kGrew;
  return change.total.next == 0 ? Change::kWent : Change::kShrank;
}

}  // namespace

bool Comparison::is_unclear(const Change& change) const {
  const double notable = total.base * notable_percent / 100;
  const auto& [plain, own, knows_speed] = change.judgement;
  return !change.regressed && plain.amount > notable && own.amount > notable;
}

bool Comparison::is_conclusive() const {
  return shortfall <= 1 &&
         std::ranges::none_of(changes, [&](const Change& change) { return is_unclear(change); });
}

Comparison compare(std::span<Run> runs, size_t base_runs, std::optional<double> gate) {
  // An early export does not say how it was selected.
  const auto with_filters =
      std::ranges::find_if(runs, [](const Run& run) { return run.filters.has_value(); });
  for (const Run& run : runs) {
    require_alike(runs.front().measure, runs.front().name, run.measure, run.name);
    if (run.filters)
      require_alike(with_filters->filters, with_filters->name, run.filters, run.name);
  }
  choose_threads(runs);
  const std::span<const Run> base = runs.first(base_runs);
  const std::span<const Run> next = runs.subspan(base_runs);
  Comparison result{.measure = base.front().measure,
                    .base_runs = base.size(),
                    .new_runs = next.size(),
                    .gate = gate,
                    .notable_percent = gate > 0 ? gate.value_or(0) : kNotableWithoutGate};
  const std::vector<Amounts> amounts = pair_runs(base, next, result);
  if (result.total.base == 0)
    throw Error(base.front().name,
                "its samples weigh nothing, so there is no base to compare with");

  const NoiseModel model(amounts);
  result.common_factor = model.common_factor();
  const double notable = result.total.base * result.notable_percent / 100;
  result.shortfall = std::pow(model.noise_of_newcomer(notable) / notable, 2);
  for (size_t i = 0; i < amounts.size(); ++i) {
    Change& change = result.changes[i];
    if (change.cost.base == 0 && change.cost.next == 0) continue;
    change.judgement = model.judge(i);
    change.kind = kind_of(change);
    change.regressed = change.judgement.plain.exceeds(result.limit()) &&
                       change.judgement.own.exceeds(result.limit());
  }
  std::ranges::stable_sort(result.changes, std::greater{}, [](const Change& change) {
    return std::tuple(change.regressed, change.kind != Change::kWithinNoise,
                      std::abs(change.judgement.plain.amount),
                      change.total.base + change.total.next);
  });
  return result;
}

}  // namespace jitinject::analysis
