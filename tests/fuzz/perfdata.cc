// A whole run, with the dump and map that are in the current folder.
#include "advice/report.h"
#include "fuzz.h"
#include "inject/inject.h"

void jitinject::fuzz::try_perfdata(Bytes input) {
  inject::Options options;
  options.inputs = {path_to(input)};
  options.output = "/dev/null";
  options.session.trust.use_recorded_paths = false;
  options.keep_addresses = input.size() % 2;
  options.unwind = input.size() % 4 >= 2;
  Passes passes;
  io::Outputs outputs;
  const inject::Outcome outcome = inject::inject(options, outputs, passes);
  const advice::Report account = advice::make_report(*outcome.session, outcome.coverage);
  require(account.total.samples == outcome.session->recording().scan().samples);
  require(!advice::as_text(account).empty() && !advice::as_json(account, nullptr).empty());
}
