// What the commands that make a profile have in common: export, top and diff.
#pragma once

#include "shared_flags.h"

namespace jitinject::cli {

// Which samples count, for how much, and where their names are.
class ProfileFlags {
 public:
  void add_input_flag(Command& command);
  void add_selection_flags(Command& command);
  void add_timing_flags(Command& command);
  void add_name_flags(Command& command);
  // Adds the operands to the inputs, which are perf.data if there are none.
  void accept_inputs(const Arguments& operands);
  void require_sense() const;

  // Reads the inputs, which may be pprof exports if `takes_exports`. Throws if no sample is left.
  stacks::Collected collect(const Arguments& inputs, bool takes_exports, Passes& passes);
  // For a recording that is open, with the coverage of its injection if it had one. The profile may
  // have no samples.
  // The report is made even if this throws, so that a gate still has something to judge.
  stacks::Collected collect(session::Session& session, const session::Coverage& coverage,
                            Passes& passes);
  // Of all that was collected.
  const report::Report& report() const { return report_; }
  void print_warnings() const;

  stacks::Options options;
  ReportFlags report_flags;

 private:
  void add_to_report(const session::Session& session, const stacks::Examined& examined);
  void add_warnings(stacks::Collected& collected);

  report::Report report_;
  std::vector<std::string> warnings_;
};

}  // namespace jitinject::cli
