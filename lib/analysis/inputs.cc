#include "analysis/inputs.h"

#include <fmt/format.h>
#include <malloc.h>

#include "analysis/stored_profile.h"
#include "base/text.h"
#include "exporters/pprof_reader.h"
#include "io/contents.h"
#include "io/paths.h"
#include "perfdata/pieces.h"

namespace jitinject::analysis {
namespace {

// Without the modifiers that perf adds or leaves out by itself, such as those for precision.
std::string plain_event(const std::string& event) {
  const size_t end = event.find_last_of(":/");
  if (end == std::string::npos ||
      event.find_first_not_of("ukhpPHGSD", end + 1) != std::string::npos)
    return event;
  std::string plain = event.substr(0, end);
  for (const char mode : {'u', 'k'}) {
    if (event.find(mode, end) != std::string::npos) plain += {':', mode};
  }
  return plain;
}

std::string weighing(const Measure& measure) {
  if (!measure.formula) return "counts samples";
  return fmt::format(
      "weighs them by {} (unit: {})",
      measure.formula->empty() ? "a formula" : "--weight " + shell_word(*measure.formula),
      measure.unit);
}

// A named pipe cannot be opened twice, and so is taken for a recording.
bool is_export(const std::string& input) {
  std::error_code ignored;
  const bool can_peek = input == "-" || io::descriptor_named(input) ||
                        std::filesystem::is_regular_file(input, ignored);
  return can_peek && exporters::starts_pprof(io::peek_plain(io::File::open(input)));
}

profile::StackTally tally_of(const profile::StackTable& table) {
  profile::StackTally tally;
  tally.append(table.size(), [&](u32 stack, std::vector<u32>& key) {
    key.assign(table.keys[stack].begin(), table.keys[stack].end());
    return table.totals[stack];
  });
  return tally;
}

}  // namespace

void require_alike(const Measure& first, const std::string& first_name, const Measure& other,
                   const std::string& other_name) {
  if (plain_event(first.event) != plain_event(other.event)) {
    throw Error(other_name, fmt::format("different events: this has {}, and {} has {}", other.event,
                                        first_name, first.event));
  }
  const bool units_agree =
      first.unit == other.unit || first.unit == "count" || other.unit == "count";
  if (first.formula && other.formula
          ? could_be_same_formula(*first.formula, *other.formula) && units_agree
          : first.formula == other.formula) {
    return;
  }
  throw Error(other_name, fmt::format("different weights: this {}, and {} {}", weighing(other),
                                      first_name, weighing(first)));
}

stacks::Collected read_inputs(const stacks::Options& options, const stacks::OnExamined& on_examined,
                              Passes& passes) {
  stacks::Options of_recordings = options;
  of_recordings.inputs.clear();
  std::vector<std::pair<std::string, profile::Profile>> exports;
  passes.begin("open");
  for (const std::string& input : options.inputs) {
    if (is_export(input)) {
      const io::File file = io::File::open(input);
      exports.emplace_back(file.name(), exporters::read_pprof(file));
    } else {
      of_recordings.inputs.push_back(input);
    }
  }

  stacks::Collected all;
  std::string first;
  if (!of_recordings.inputs.empty()) {
    all = stacks::collect(of_recordings, on_examined, passes);
    first = of_recordings.inputs.front();
  }
  if (exports.empty()) return all;

  passes.begin("merge");
  profile::StackTally stacks = tally_of(std::exchange(all.profile.stacks, {}));
  for (auto& [name, stored] : exports) {
    weigh_as_asked(stored, name, options);
    if (first.empty()) {
      first = name;
      all.event.name = all.profile.event = stored.event;
      all.profile.period_is_time = stored.period_is_time;
      all.profile.formula = stored.formula;
      all.profile.unit = stored.unit;
      all.profile.has_waits = stored.has_waits;
    }
    require_alike(Measure::of(all.profile), first, Measure::of(stored), name);
    add_selected(stored, name, options, all, stacks);
    stored = {};
  }
  all.profile.stacks = std::move(stacks).in_order().stacks;
  malloc_trim(0);  // The tallies leave holes in the threads' heaps, which nothing later fits.
  return all;
}

std::vector<std::vector<std::string>> sort_into_runs(const std::vector<std::string>& inputs,
                                                     Passes& passes) {
  std::vector<std::vector<std::string>> runs;
  std::vector<std::string> recordings;
  for (const std::string& input : inputs) {
    std::error_code ignored;
    if (inputs.size() > 1 && input != "-" && std::filesystem::is_regular_file(input, ignored) &&
        !is_export(input)) {
      recordings.push_back(input);
    } else {
      runs.push_back({input});
    }
  }
  for (const perfdata::Pieces& pieces : perfdata::open_pieces(recordings, passes)) {
    runs.emplace_back();
    for (const perfdata::Input& piece : pieces) runs.back().push_back(piece.name);
  }
  return runs;
}

}  // namespace jitinject::analysis
