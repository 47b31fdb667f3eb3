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

Sentence explanation_of(const Obstacle& obstacle, const Comparison& comparison) {
  switch (obstacle.kind) {
    case Obstacle::kFailedRun:
      return {fmt::format(
                  "The program of {{}} failed, with exit status {}. Record a run that succeeds.",
                  obstacle.exit_status),
              {obstacle.run}};
    case Obstacle::kUnlikeRun:
      return {
          "{} is unlike the other runs: it lacks most of their work, or takes a very different "
          "time. See that it ran the whole benchmark, and record it again.",
          {obstacle.run}};
    case Obstacle::kTooFewSamples:
      return {
          "There are too few samples to show even 25% growth of the total. Record for longer, with "
          "a higher -F, or in more runs."};
    case Obstacle::kUnexplained:
      break;
  }
  return {fmt::format(
      "The total changed by {}, and these runs cannot tell whether the code or the machine did "
      "that. Record at least {} runs of each side, in turns on one machine.",
      signed_share_of(comparison.total.growth(), comparison.total.base),
      std::max<size_t>(3, 2 * std::min(comparison.base_runs, comparison.new_runs)))};
}

std::string_view words_for(std::optional<profile::Cause> cause) {
  constexpr std::array kWords{"its own code", "libraries", "GC", "the compiler", "the kernel"};
  return cause ? kWords[static_cast<size_t>(*cause)] : "waiting";
}

std::string counterpart_of(const Change& change) {
  if (change.counterpart.empty()) return {};
  return (change.moved < 0 ? "to " : "from ") + change.counterpart;
}

// A pass is worth only as much as the runs could have shown.
Sentence reach_of(const Comparison& comparison) {
  double noise = 0;
  for (const Change& change : comparison.changes) {
    if (change.cost.next > 0)
      noise = std::max({noise, change.judgement.plain.noise, change.judgement.own.noise});
  }
  const auto least = [&](double amount) {
    return share_of(std::max(amount, comparison.limit()), comparison.total.base);
  };
  return {
      fmt::format("No regression. These runs could have shown growth by {} of the base's total in "
                  "any one function{}.",
                  least(noise),
                  comparison.is_relative
                      ? ""
                      : fmt::format(", and by {} in all together", least(comparison.total_noise)))};
}

std::vector<Sentence> heading_of(const Comparison& comparison) {
  std::vector<Sentence> heading{overall(comparison)};
  if (comparison.measure.has_waits()) heading.push_back({"Idle threads are left out."});
  if (comparison.is_relative) {
    heading.push_back({"Each run is scaled to the base's total, so only shares are judged."});
  } else if (comparison.common_factor != 1) {
    heading.push_back({fmt::format(
        "Most functions take {:.2f} times as long as before. None is blamed for that by itself.",
        comparison.common_factor)});
  }
  return heading;
}

}  // namespace

std::vector<Sentence> doubts_about(const Comparison& comparison) {
  constexpr size_t kMostNamed = 5;
  std::vector<Sentence> doubts;
  for (const Obstacle& obstacle : comparison.obstacles) {
    if (doubts.size() < kMostNamed) doubts.push_back(explanation_of(obstacle, comparison));
  }
  if (comparison.cpus.size() > 1 && !comparison.is_relative) {
    doubts.push_back(
        {"The runs are from different CPU models, {} and {}. Record all on one machine, or judge "
         "shares with --relative.",
         {*comparison.cpus.begin(), *comparison.cpus.rbegin()}});
  }
  if (!comparison.obstacles.empty()) return doubts;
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
    Sentence sentence{
        fmt::format("{{}} regressed: it grew by {} of the base's total, in {}.",
                    share_of(plain.amount, comparison.total.base), words_for(change.cause)),
        {change.function.name}};
    if (!change.counterpart.empty()) {
      sentence.form += " That is without the work that it has taken over from {}.";
      sentence.names.push_back(change.counterpart);
    }
    if (!knows_speed && change.cause)
      sentence.form += " Too little else ran to rule out a slower machine.";
    sentences.push_back(std::move(sentence));
  }
  if (comparison.total_regressed) {
    sentences.push_back(
        {fmt::format("The total regressed: it grew by {}, and chance explains at most {}.",
                     share_of(comparison.total.growth(), comparison.total.base),
                     share_of(comparison.total_noise, comparison.total.base))});
  }
  return sentences;
}

Table as_table(const Comparison& comparison, size_t limit) {
  constexpr double kLeastShown = 0.005;       // of the base's total, if it is within noise
  constexpr size_t kLongestComment = 65'536;  // on GitHub
  const auto& [base, next] = comparison.total;
  Table table{.heading = heading_of(comparison),
              .columns = {{"Verdict", Column::kWords},
                          {"Change"},
                          {"Of base"},
                          {"Noise", Column::kNumber, 3},
                          {"Base", Column::kNumber, 4},
                          {"New", Column::kNumber, 4},
                          {"Share", Column::kNumber, 1},
                          {"Function", Column::kName},
                          {"File", Column::kPath, 2},
                          {"Moved", Column::kTag, 2, true}},
              .most_markdown = kLongestComment};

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
         names[table.rows.size()], short_place(change.function), counterpart_of(change)});
  }

  if (comparison.gate && comparison.has_regression()) {
    table.footing = blame(comparison);
  } else if (comparison.gate && comparison.obstacles.empty()) {
    table.footing = {reach_of(comparison)};
  } else if (comparison.total_regressed) {
    table.footing = {blame(comparison).back()};
  } else if (!comparison.gate && comparison.changes.front().kind == Change::kWithinNoise) {
    table.footing = {{"No function changed by more than noise."}};
  }
  std::ranges::move(doubts_about(comparison), std::back_inserter(table.footing));
  return table;
}

}  // namespace jitinject::analysis
