// The tables of `top`: of costs, of leaves and of waits.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "analysis/cells.h"
#include "analysis/views.h"
#include "base/text.h"
#include "profile/names.h"

namespace jitinject::analysis {
namespace {

using profile::Measure;

// A table of costs has no rows for what only calls the program's functions, or is called by them.
std::vector<const HotSpot*> first_spots(const Top& top, size_t limit) {
  const bool is_of_costs = top.order == Order::kCost && !top.profile.charging.is_by_leaf;
  std::vector<const HotSpot*> spots;
  for (const HotSpot& spot : top.spots) {
    if (spots.size() == limit) break;
    if (!is_of_costs || spot.cost.samples > 0) spots.push_back(&spot);
  }
  return spots;
}

std::vector<Function> functions_of(const Top& top, std::span<const HotSpot* const> spots) {
  std::vector<Function> functions;
  functions.reserve(spots.size());
  for (const HotSpot* spot : spots) functions.push_back(top.function_of(*spot));
  return functions;
}

std::string split_over_tiers(const Top& top, const HotSpot& spot) {
  std::vector<std::pair<std::string, u64>> tiers;
  tiers.reserve(spot.tiers.size());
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
                          {"Cost"},
                          {"Total"},
                          {"Blocked", Column::kNumber, 3},
                          {"Preempted", Column::kNumber, 3},
                          {"Function", Column::kName},
                          {top.has_lines ? "Line" : "File", Column::kPath, 1}}};
  const size_t busy = std::ranges::count(top.threads, false, &profile::Thread::is_idle);
  const bool shows_all = limit == SIZE_MAX;
  const size_t rows_each = std::max(limit / std::max<size_t>(busy, 1), kFewestRows);
  const std::vector<const HotSpot*> spots = first_spots(top, SIZE_MAX);
  const std::vector<Function> functions = functions_of(top, spots);
  const std::vector<std::string> names = names_of(functions);
  std::vector<size_t> shown(top.threads.size());
  for (size_t i = 0; i < spots.size() && table.rows.size() < limit; ++i) {
    const HotSpot& spot = *spots[i];
    const profile::Thread& thread = top.threads[spot.thread];
    if (!shows_all && (thread.is_idle || shown[spot.thread] == rows_each)) continue;
    const std::string label = fmt::format("{}/{}", thread.name, thread.tid);
    if (shown[spot.thread]++ == 0)
      table.footing.push_back({"{}: " + account_of(thread, measure), {label}});
    table.rows.push_back({label, time(spot.cost.weight), time(spot.total.weight),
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

Sentence heading_of(const profile::Profile& profile) {
  const Measure& measure = profile.measure;
  Sentence heading{counted(profile.total.samples, "sample") + " of {}", {measure.event}};
  if (measure.formula) {
    heading.form += fmt::format(", weighing {} {{}}", grouped(profile.total.weight));
    heading.names.push_back(measure.unit);
  } else if (measure.period_is_time) {
    heading.form += ", " + quantity(static_cast<double>(profile.total.period), measure);
  } else if (measure.is_by_period) {
    heading.form += ", " + counted(profile.total.period, "event");
  }
  return heading;
}

Table table_of_leaves(const Top& top, size_t limit) {
  const u64 whole = top.profile.total.weight;
  Table table{.heading = {heading_of(top.profile)},
              .columns = {{"Self"},
                          {"Total"},
                          {title_of_amounts(top.profile.measure), Column::kNumber, 3},
                          {"Function", Column::kName},
                          {top.has_lines ? "Line" : "File", Column::kPath, 1},
                          {"Tiers", Column::kTag, 2}}};
  const std::vector<const HotSpot*> spots = first_spots(top, limit);
  const std::vector<Function> functions = functions_of(top, spots);
  const std::vector<std::string> names = names_of(functions);
  for (size_t i = 0; i < spots.size(); ++i) {
    const HotSpot& spot = *spots[i];
    table.rows.push_back({share_of(spot.self.weight, whole), share_of(spot.total.weight, whole),
                          grouped(spot.self.weight), names[i], short_place(functions[i]),
                          split_over_tiers(top, spot)});
  }
  return table;
}

// Leaves of each path its last part, and as many folders as tell it from the others.
void shorten_files(std::span<Function> functions) {
  const auto tails_of = [](std::string_view path) {
    std::vector<std::string_view> tails;
    for (size_t at = path.size(); at-- > 0;) {
      if (at == 0 || path[at - 1] == '/') tails.push_back(path.substr(at));
    }
    return tails;
  };
  std::set<std::string> paths;
  for (const Function& function : functions) paths.insert(function.file);
  std::map<std::string_view, size_t> uses;
  for (const std::string& path : paths) {
    for (const std::string_view tail : tails_of(path)) ++uses[tail];
  }
  for (Function& function : functions) {
    const std::vector<std::string_view> tails = tails_of(function.file);
    const auto own =
        std::ranges::find(tails, 1U, [&](std::string_view tail) { return uses.at(tail); });
    if (own != tails.end()) function.file = std::string(*own);
  }
}

std::vector<std::string> hottest_lines(const Top& top, std::span<const HotSpot* const> spots,
                                       std::vector<Function> functions) {
  for (size_t i = 0; i < spots.size() && !top.has_lines; ++i) {
    if (spots[i]->lines.empty()) continue;
    const auto& [function, file, line] = spots[i]->lines.front().first;
    functions[i].file = top.profile.files[file];
    functions[i].line = line;
  }
  // Whoever asks for lines wants to open them, so those keep their paths.
  if (!top.has_lines) shorten_files(functions);
  std::vector<std::string> places;
  places.reserve(functions.size());
  for (const Function& function : functions) places.push_back(short_place(function));
  return places;
}

Sentence split_by_cause(const Causes& causes, u64 whole) {
  constexpr std::array kWords{"own code", "libraries", "GC", "compiler", "kernel"};
  std::vector<std::string> parts;
  for (size_t cause = 0; cause < causes.size(); ++cause) {
    if (causes[cause] > 0)
      parts.push_back(fmt::format("{} {}", share_of(causes[cause], whole), kWords[cause]));
  }
  return {fmt::format("{}", fmt::join(parts, ", "))};
}

Table table_of_costs(const Top& top, size_t limit) {
  constexpr size_t kWidth = 100;
  const u64 whole = top.profile.total.weight;
  const Causes causes = top.causes();
  Table table{.heading = {heading_of(top.profile), split_by_cause(causes, whole)},
              .columns = {{"Self"},
                          {"Total"},
                          {"Cost"},
                          {"Own", Column::kNumber, 2},
                          {"Lib", Column::kNumber, 2},
                          {"GC", Column::kNumber, 2},
                          {"JIT", Column::kNumber, 2},
                          {"Kernel", Column::kNumber, 2},
                          {"Function", Column::kScopedName},
                          {top.has_lines ? "Line" : "Hottest line", Column::kPath, 1, true},
                          {"Mostly in", Column::kScopedName, 3, true}},
              .usual_width = kWidth};
  const std::vector<const HotSpot*> spots = first_spots(top, limit);
  const std::vector<Function> functions = functions_of(top, spots);
  const std::vector<std::string> names = names_of(functions);
  const bool has_jit_code =
      std::ranges::count(top.profile.codes, CodeKind::kJit, &profile::Code::kind);
  const std::vector<std::string> places = hottest_lines(top, spots, functions);
  for (size_t i = 0; i < spots.size(); ++i) {
    const HotSpot& spot = *spots[i];
    std::vector<std::string> row{
        top.order == Order::kSelf ? share_of(spot.self.weight, whole) : "",
        top.order == Order::kTotal ? share_of(spot.total.weight, whole) : "",
        share_of(spot.cost.weight, whole)};
    for (size_t cause = 0; cause < causes.size(); ++cause) {
      std::string cell = spot.causes[cause] == 0 ? "-" : share_of(spot.causes[cause], whole);
      std::erase(cell, '%');
      const bool could_occur =
          has_jit_code && cause != static_cast<size_t>(profile::Cause::kKernel);
      row.push_back(could_occur || causes[cause] > 0 ? cell : "");
    }
    const bool has_large_call = spot.largest_call_cost > spot.cost.weight / 3;
    row.insert(
        row.end(),
        {names[i], places[i],
         has_large_call ? profile::short_name(top.profile.functions[spot.largest_call]) : ""});
    table.rows.push_back(std::move(row));
  }
  return table;
}

}  // namespace

Table as_table(const Top& top, size_t limit) {
  if (top.profile.measure.has_waits()) return table_of_waits(top, limit);
  if (top.profile.charging.is_by_leaf) return table_of_leaves(top, limit);
  Table table = table_of_costs(top, limit);
  if (const std::optional<std::string> doubt = profile::doubt_about_callers(top.profile))
    table.footing.push_back({*doubt});
  return table;
}

}  // namespace jitinject::analysis
