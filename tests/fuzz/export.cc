// A whole export to each format, with the dump, map and library that are in the current folder.
#include "collect/load.h"
#include "exporters/folded.h"
#include "exporters/sysprof.h"
#include "fuzz.h"
#include "page/flame_graph.h"
#include "pprof/writer.h"

void jitinject::fuzz::try_export(Bytes input) {
  collect::Options options;
  options.session.trust.use_recorded_paths = false;
  options.keep_timeline = input.size() % 2 == 0;
  if (input.size() % 3 == 0) {
    options.weight.emplace("big / small + period");
    options.labels = {"name"};
  }
  Passes passes;
  const profile::Profile profile = collect::load({path_to(input)}, options, passes);
  require(profile.total.weight <= INT64_MAX);
  const io::File nowhere = io::File::open_stream("/dev/null");
  const profile::CodeNames names(profile, input.size() % 5 == 0);
  pprof::write(profile, names, nowhere);
  exporters::write_folded(profile, names, true, nowhere);
  exporters::write_sysprof(profile, names, nowhere);
  page::write_flame_graph(profile, names, nullptr, nowhere);
}
