// A whole export to each format, with the dump, map and library that are in the current folder.
#include "exporters/formats.h"
#include "fuzz.h"
#include "stacks/collect.h"

void jitinject::fuzz::try_export(Bytes input) {
  stacks::Options options;
  options.inputs = {path_to(input)};
  options.session.trust.use_recorded_paths = false;
  options.keep_timeline = input.size() % 2 == 0;
  if (input.size() % 3 == 0) {
    options.weight.emplace("big / small + period");
    options.labels = {"name"};
  }
  Passes passes;
  const profile::Profile profile =
      stacks::collect(options, [](const auto&, const auto&) {}, passes).profile;
  require(profile.total.weight <= INT64_MAX);
  if (profile.total.samples == 0) return;
  const io::File nowhere = io::File::open_stream("/dev/null");
  for (const exporters::Format& format : exporters::kFormats) format.write(profile, nowhere);
}
