// All that `top`, `diff` and `export` do with an export, which includes the rules for symbols.
#include <cmath>

#include "analysis/views.h"
#include "collect/load.h"
#include "fuzz.h"
#include "io/other_profiles.h"
#include "page/flame_graph.h"
#include "pprof/reader.h"
#include "pprof/writer.h"

void jitinject::fuzz::try_pprof(Bytes input) {
  if (!io::starts_pprof(input) || pprof::version_at_start(input) > 2) return;
  Passes passes;
  const profile::Profile profile = collect::load({path_to(input)}, {}, passes);
  const io::File nowhere = io::File::open_stream("/dev/null");
  const profile::CodeNames names(profile, true);
  pprof::write(profile, names, nowhere);
  page::write_flame_graph(profile, names, nullptr, nowhere);
  for (const bool by_lines : {false, true}) {
    const analysis::Top top = analysis::rank(profile, by_lines, analysis::Order::kCost);
    u64 self = 0;
    u64 cost = 0;
    for (const analysis::HotSpot& spot : top.spots) {
      self += spot.self.weight;
      cost += spot.cost.weight;
    }
    require(self == profile.total.weight && cost == self);
    const analysis::Table table = as_table(top, SIZE_MAX);
    require(!table.as_text(40).empty() && !table.as_markdown().empty() && !as_json(top, 3).empty());
  }

  std::vector runs(3, analysis::Run::of("run", profile));
  runs.back().spots.resize(runs.back().spots.size() / 2);
  const analysis::Comparison comparison = analysis::compare(runs, 1, {.gate = 3});
  for (const analysis::Change& change : comparison.changes)
    require(std::isfinite(change.judgement.plain.noise) &&
            std::isfinite(change.judgement.own.noise));
  require(!as_table(comparison, 20).as_text(80).empty() && !as_json(comparison, 3).empty());
}
