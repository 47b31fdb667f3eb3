#include "analysis/comparison.h"

#include <cmath>

#include "analysis/pairing.h"

namespace jitinject::analysis {
namespace {

constexpr double kNotableWithoutGate = 5;  // percent

double value_of(const profile::Totals& totals, const Measure& measure) {
  return static_cast<double>(measure.formula ? totals.weight : totals.period);
}

std::vector<Sighting> sightings_in(const Run& run) {
  std::vector<Sighting> sightings;
  sightings.reserve(run.functions.size());
  for (const HotSpot& spot : run.functions) {
    sightings.push_back({spot.identity, static_cast<double>(spot.total.samples) /
                                            static_cast<double>(run.total.samples)});
  }
  return sightings;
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
      require_alike(base.front().measure, base.front().name, run.measure, run.name);
      result.samples.*side += static_cast<double>(run.total.samples) / count;
      result.total.*side += value_of(run.total, run.measure) / count;

      const std::vector<u32>& numbers =
          result.numbers.emplace_back(pairing.add_run(sightings_in(run)));
      amounts.resize(pairing.size(),
                     {std::vector<Amount>(base.size()), std::vector<Amount>(next.size())});
      result.changes.resize(pairing.size());
      for (size_t i = 0; i < numbers.size(); ++i) {
        const HotSpot& spot = run.functions[i];
        const double self = value_of(spot.self, run.measure);
        (amounts[numbers[i]].*series)[index] = {
            self, run.measure.formula ? spot.weight_variance : spot.period_variance};
        result.changes[numbers[i]].self.*side += self / count;
        result.changes[numbers[i]].total.*side += value_of(spot.total, run.measure) / count;
      }
    }
  };
  add_side(base, &Sides::base, &Amounts::base);
  add_side(next, &Sides::next, &Amounts::next);
  for (u32 i = 0; i < pairing.size(); ++i) {
    result.changes[i].identity = pairing[i];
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

Run Run::of(std::string name, const profile::Profile& profile) {
  Run run{std::move(name), Measure::of(profile), {}, hot_functions(profile)};
  for (const HotSpot& function : run.functions) run.total += function.self;
  return run;
}

bool Comparison::is_unclear(const Change& change) const {
  const double notable = total.base * notable_percent / 100;
  const auto& [plain, own, knows_speed] = change.judgement;
  return !change.regressed && plain.amount > notable && own.amount > notable;
}

bool Comparison::is_conclusive() const {
  return shortfall <= 1 &&
         std::ranges::none_of(changes, [&](const Change& change) { return is_unclear(change); });
}

Comparison compare(std::span<const Run> base, std::span<const Run> next,
                   std::optional<double> gate) {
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
    if (change.self.base == 0 && change.self.next == 0) continue;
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
