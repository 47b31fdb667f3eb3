#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <filesystem>

#include "analysis/views.h"
#include "base/text.h"
#include "profile/names.h"

namespace jitinject::analysis {
namespace {

using profile::Measure;

std::string share_of(double part, double whole) {
  if (part == 0) return "0%";
  const double percent = 100 * part / whole;
  return percent < 0.05 ? "<0.1%" : fmt::format("{:.1f}%", percent);
}
std::string share_of(u64 part, u64 whole) {
  return share_of(static_cast<double>(part), static_cast<double>(whole));
}

std::string signed_share_of(double part, double whole) {
  return fmt::format("{:+.1f}%", 100 * part / whole);
}

bool is_time(const Measure& measure) {
  return measure.has_own_weights() ? measure.unit == "nanoseconds" : measure.period_is_time;
}

// To three digits.
std::string quantity(double value, const Measure& measure) {
  constexpr std::array<std::string_view, 4> kTimes{" ns", " us", " ms", " s"};
  constexpr std::array<std::string_view, 7> kCounts{"", "k", "M", "G", "T", "P", "E"};
  const auto units = is_time(measure) ? std::span<const std::string_view>(kTimes) : kCounts;
  if (value == 0) return "0";
  size_t unit = 0;
  for (; std::abs(value) >= 999.5 && unit + 1 < units.size(); ++unit) value /= 1000;
  const int decimals =
      std::abs(value) >= 99.95 || value == std::round(value) ? 0 : 1 + (std::abs(value) < 9.995);
  return fmt::format("{:.{}f}{}", value, decimals, units[unit]);
}

// Paths in the current folder are shown from there.
std::string short_place(const Function& function) {
  std::error_code ignored;
  static const std::string folder =
      printable(std::filesystem::current_path(ignored).string()) + '/';
  const std::string place = profile::place_of(function);
  return folder.size() > 2 && place.starts_with(folder) ? place.substr(folder.size()) : place;
}

// Only the functions that are shown are given, because a hidden namesake needs no telling apart.
std::vector<std::string> names_of(std::span<const Function> shown) {
  std::vector<const Function*> functions;
  for (const Function& function : shown) functions.push_back(&function);
  return profile::distinct_names(functions, false);
}

std::vector<Function> first_functions(const Top& top, size_t limit) {
  std::vector<Function> functions;
  for (const HotSpot& spot : top.spots | std::views::take(std::min(limit, top.spots.size())))
    functions.push_back(top.function_of(spot));
  return functions;
}

std::string split_over_tiers(const Top& top, const HotSpot& spot) {
  std::vector<std::pair<std::string, u64>> tiers;
  for (const auto& [tier, weight] : spot.tiers)
    tiers.emplace_back(top.profile.tiers[tier].name, weight);
  std::ranges::sort(tiers);
  std::ranges::stable_sort(tiers, std::greater{}, &std::pair<std::string, u64>::second);
  std::vector<std::string> parts;
  for (const auto& [tier, weight] : tiers) {
    const double percent =
        100 * static_cast<double>(weight) / static_cast<double>(spot.self.weight);
    if (weight == spot.self.weight) return tier;
    parts.push_back(percent < 1 ? tier + " <1%"
                                : fmt::format("{} {:.0f}%", tier, std::min(percent, 99.0)));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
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

std::string account_of(const profile::Thread& thread, const Measure& measure) {
  std::vector<std::string> parts;
  for (size_t state = 0; state < thread.weights.size(); ++state) {
    const u64 time =
        state == 0 && thread.weights[0] == 0 ? thread.running_time : thread.weights[state];
    if (time != 0)
      parts.push_back(fmt::format("{} {}", profile::kStateNames[state],
                                  quantity(static_cast<double>(time), measure)));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

std::string title_of_amounts(const Measure& measure) {
  if (measure.formula) return "Weight";
  if (!measure.is_by_period) return "Samples";
  return measure.period_is_time ? "Nanoseconds" : "Events";
}

// The table has a few rows for each busy thread, and one sentence for all the idle ones.
Table table_of_waits(const Top& top, size_t limit) {
  constexpr size_t kFewestRows = 3;
  const Measure& measure = top.profile.measure;
  const auto time = [&](u64 value) { return quantity(static_cast<double>(value), measure); };
  Table table{.heading = {{fmt::format("{} of {} time in {}, the busiest first",
                                       time(top.profile.total.weight), measure.event,
                                       counted(top.threads.size(), "thread"))}},
              .columns = {{"Thread", Column::kName},
                          {"Self"},
                          {"Total"},
                          {"Blocked", Column::kNumber, 3},
                          {"Preempted", Column::kNumber, 3},
                          {"Function", Column::kName},
                          {top.has_lines ? "Line" : "File", Column::kPath, 1}}};
  const size_t busy = std::ranges::count(top.threads, false, &profile::Thread::is_idle);
  const bool shows_all = limit == SIZE_MAX;
  const size_t rows_each = std::max(limit / std::max<size_t>(busy, 1), kFewestRows);
  const std::vector<Function> functions = first_functions(top, SIZE_MAX);
  const std::vector<std::string> names = names_of(functions);
  std::vector<size_t> shown(top.threads.size());
  for (size_t i = 0; i < top.spots.size() && table.rows.size() < limit; ++i) {
    const HotSpot& spot = top.spots[i];
    const profile::Thread& thread = top.threads[spot.thread];
    if (!shows_all && (thread.is_idle || shown[spot.thread] == rows_each)) continue;
    const std::string label = fmt::format("{}/{}", thread.name, thread.tid);
    if (shown[spot.thread]++ == 0)
      table.footing.push_back({"{}: " + account_of(thread, measure), {label}});
    table.rows.push_back({label, time(spot.self.weight), time(spot.total.weight),
                          time(spot.states[static_cast<size_t>(profile::State::kBlocked)]),
                          time(spot.states[static_cast<size_t>(profile::State::kPreempted)]),
                          names[i], short_place(functions[i])});
  }
  if (const size_t hidden = std::ranges::count(shown, 0)) {
    table.footing.push_back(
        {fmt::format("{} not shown, {} of them idle. `top -n 0` lists all, and --tid one.",
                     counted(hidden, "thread"), top.threads.size() - busy)});
  }
  return table;
}

}  // namespace

Table as_table(const Top& top, size_t limit) {
  if (top.profile.measure.has_waits()) return table_of_waits(top, limit);
  const Measure& measure = top.profile.measure;
  Table table{
      .heading = {{counted(top.profile.total.samples, "sample") + " of {}", {measure.event}}},
      .columns = {{"Self"},
                  {"Total"},
                  {title_of_amounts(measure), Column::kNumber, 3},
                  {"Function", Column::kName},
                  {top.has_lines ? "Line" : "File", Column::kPath, 1},
                  {"Tiers", Column::kTag, 2}}};
  Sentence& heading = table.heading.front();
  if (measure.formula) {
    heading.form += fmt::format(", weighing {} {{}}", grouped(top.profile.total.weight));
    heading.names.push_back(measure.unit);
  } else if (measure.period_is_time) {
    heading.form += ", " + quantity(static_cast<double>(top.profile.total.period), measure);
  } else if (measure.is_by_period) {
    heading.form += ", " + counted(top.profile.total.period, "event");
  }

  const std::vector<Function> functions = first_functions(top, limit);
  const std::vector<std::string> names = names_of(functions);
  for (size_t i = 0; i < names.size(); ++i) {
    const HotSpot& spot = top.spots[i];
    table.rows.push_back({share_of(spot.self.weight, top.profile.total.weight),
                          share_of(spot.total.weight, top.profile.total.weight),
                          grouped(spot.self.weight), names[i], short_place(functions[i]),
                          split_over_tiers(top, spot)});
  }
  return table;
}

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
    Sentence sentence{fmt::format("{{}} regressed: its self time grew by {} of the base's total.",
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
         quantity(change.self.base, comparison.measure),
         quantity(change.self.next, comparison.measure),
         share_of(change.self.base, base) + " > " + share_of(change.self.next, next),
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
