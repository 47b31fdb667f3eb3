// All that `top` and `diff` do with an export, which includes the rules for symbols.
#include <cmath>

#include "analysis/views.h"
#include "exporters/pprof_reader.h"
#include "fuzz.h"

void jitinject::fuzz::try_pprof(Bytes input) {
  if (!exporters::starts_pprof(input)) return;
  stacks::Options options;
  options.inputs = {path_to(input)};
  Passes passes;
  const profile::Profile profile = analysis::read_inputs(options, {}, passes).profile;
  for (const bool by_lines : {false, true}) {
    const analysis::Top top = analysis::rank(profile, by_lines, analysis::Order::kSelf);
    u64 self = 0;
    for (const analysis::HotSpot& spot : top.spots) self += spot.self.weight;
    require(self == profile.total.weight);
    const analysis::Table table = as_table(top, SIZE_MAX);
    require(!table.as_text(40).empty() && !table.as_markdown().empty() && !as_json(top, 3).empty());
  }

  std::vector runs(3, analysis::Run::of("run", profile));
  runs.back().functions.resize(runs.back().functions.size() / 2);
  const analysis::Comparison comparison =
      analysis::compare(std::span(runs).first(1), std::span(runs).subspan(1), 3);
  for (const analysis::Change& change : comparison.changes)
    require(std::isfinite(change.judgement.plain.noise) &&
            std::isfinite(change.judgement.own.noise));
  require(!as_table(comparison, 20).as_text(80).empty() && !as_json(comparison, 3).empty());
}
