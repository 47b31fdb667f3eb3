// The table of `diff`, and the sentences around it.
#include <fmt/format.h>

#include <cmath>

#include "analysis/cells.h"
#include "analysis/views.h"
#include "base/text.h"

namespace jitinject::analysis {
namespace {

using profile::Measure;

std::string signed_share_of(double part, double whole) {
  return fmt::format("{:+.1f}%", 100 * part / whole);
}

Sentence overall(const Comparison& comparison) {
  const Measure& measure = comparison.measure;
  const auto side = [&](double total, double samples, size_t runs) {
    return fmt::format("{} ({}{})", quantity(total, measure),
                       counted(std::llround(samples), "sample"),
                       runs > 1 ? fmt::format(", mean of {} runs", runs) : "");
  };
  return {fmt::format("{{}} went from {} to {}: {}.",
                      side(comparison.total.base, comparison.samples.base, comparison.base_runs),
                      side(comparison.total.next, comparison.samples.next, comparison.new_runs),
                      signed_share_of(comparison.total.next - comparison.total.base,
                                      comparison.total.base)),
          {measure.formula ? fmt::format("{} of {}", measure.unit, measure.event) : measure.event}};
}

}  // namespace

std::vector<Sentence> doubts_about(const Comparison& comparison) {
  constexpr size_t kMostNamed = 5;
  std::vector<Sentence> doubts;
  if (comparison.shortfall > 1) {
    doubts.push_back({fmt::format(
        "There are too few samples to tell a change of {}% from noise. Record at least {:.0f} "
        "times as many: for longer, with a higher -F, or in more runs.",
        comparison.notable_percent, std::ceil(comparison.shortfall))});
  }
  const bool has_spread = comparison.base_runs + comparison.new_runs > 2;
  for (const Change& change : comparison.changes) {
    if (!comparison.is_unclear(change) || doubts.size() > kMostNamed) continue;
    const auto& [plain, own, knows_speed] = change.judgement;
    doubts.push_back(
        {fmt::format("{{}} grew by {} of the base, but there are too few {} to tell that from {}.",
                     share_of(plain.amount, comparison.total.base),
                     has_spread ? "samples or runs" : "samples",
                     plain.amount > plain.noise ? "a slower machine" : "noise"),
         {change.function.name}});
  }
  return doubts;
}

std::vector<Sentence> blame(const Comparison& comparison) {
  std::vector<Sentence> sentences;
  for (const Change& change : comparison.changes) {
    if (!change.regressed) break;
    const auto& [plain, own, knows_speed] = change.judgement;
    Sentence sentence{fmt::format("{{}} regressed: its cost grew by {} of the base's total.",
                                  share_of(plain.amount, comparison.total.base)),
                      {change.function.name}};
    if (change.total.base > 0 && change.total.next - change.total.base < plain.amount / 2)
      sentence.form += " Its total grew far less, so a callee may have been inlined.";
    if (!knows_speed) sentence.form += " Too little else ran to rule out a slower machine.";
    sentences.push_back(std::move(sentence));
  }
  return sentences;
}

Table as_table(const Comparison& comparison, size_t limit) {
  constexpr double kLeastShown = 0.005;  // of the base's total, if it is within noise
  const auto& [base, next] = comparison.total;
  Table table{.heading = {overall(comparison)},
              .columns = {{"Verdict", Column::kWords},
                          {"Change"},
                          {"Of base"},
                          {"Noise", Column::kNumber, 3},
                          {"Base", Column::kNumber, 4},
                          {"New", Column::kNumber, 4},
                          {"Share", Column::kNumber, 1},
                          {"Function", Column::kName},
                          {"File", Column::kPath, 2}}};
  if (comparison.measure.has_waits()) table.heading.push_back({"Idle threads are left out."});
  if (comparison.common_factor != 1) {
    table.heading.push_back({fmt::format(
        "Most functions take {:.2f} times as long as before, as on a {} machine. That alone is no "
        "regression.",
        comparison.common_factor, comparison.common_factor > 1 ? "slower" : "faster")});
  }

  std::vector<Function> functions;
  for (const Change& change : comparison.changes) {
    if (functions.size() < limit || change.regressed) functions.push_back(change.function);
  }
  const std::vector<std::string> names = names_of(functions);
  for (const Change& change : comparison.changes) {
    const Growth& growth = change.judgement.plain;
    if (table.rows.size() >= limit && !change.regressed) break;
    if (change.kind == Change::kWithinNoise && std::abs(growth.amount) < kLeastShown * base) break;
    table.rows.push_back(
        {std::string(change.regressed && comparison.gate ? "REGRESSED"
                                                         : Change::kWords[change.kind]),
         (growth.amount > 0 ? "+" : "") + quantity(growth.amount, comparison.measure),
         signed_share_of(growth.amount, base), share_of(growth.noise, base),
         quantity(change.cost.base, comparison.measure),
         quantity(change.cost.next, comparison.measure),
         share_of(change.cost.base, base) + " > " + share_of(change.cost.next, next),
         names[table.rows.size()], short_place(change.function)});
  }

  if (comparison.gate && comparison.has_regression()) {
    table.footing = blame(comparison);
  } else if (comparison.gate) {
    table.footing = {{fmt::format("No function regressed by more than {}% of the base's total.",
                                  *comparison.gate)}};
  } else if (comparison.changes.front().kind == Change::kWithinNoise) {
    table.footing = {{"No function changed by more than noise."}};
  }
  std::ranges::move(doubts_about(comparison), std::back_inserter(table.footing));
  return table;
}

}  // namespace jitinject::analysis
