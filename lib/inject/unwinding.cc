#include "inject/unwinding.h"

#include <fmt/format.h>

#include "streaming/stack_replacer.h"

namespace jitinject::inject {

void replace_stacks_by_chains(Outcome& outcome, Passes& passes) {
  session::Session& session = *outcome.session;
  if (!session.recording().has_user_stacks()) {
    outcome.warnings.emplace_back(
        "--unwind found no stack dumps. Record with `--call-graph dwarf` to get them.");
    return;
  }
  if (!session.unwinder()) {
    const perfdata::Input& input = session.recording().input();
    const std::string name = input.header.feature_text(perfdata::feature::kArch);
    throw Error(input.name,
                fmt::format("recorded on {}, and only stacks of x86-64 and AArch64 can be unwound; "
                            "inject without --unwind, and perf will unwind them",
                            name.empty() ? "another machine" : name));
  }

  streaming::Unwound unwound = streaming::unwind_into_chains(session, passes);
  outcome.coverage.unwinding = std::move(unwound.statistics);
  outcome.session =
      std::make_unique<session::Session>(std::move(unwound.recording), session, passes);
}

}  // namespace jitinject::inject
