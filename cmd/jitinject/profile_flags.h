// The flags that the commands which make a profile have in common: export, top, diff and record.
#pragma once

#include "collect/options.h"
#include "shared_flags.h"

namespace jitinject::cli {

// Which samples count, for how much, and where their names are.
class ProfileFlags {
 public:
  void add_input_flag(Command& command);
  void add_selection_flags(Command& command);
  void add_charge_flags(Command& command);
  void add_timing_flags(Command& command);
  void add_name_flags(Command& command);
  // Adds the operands to the inputs, which are perf.data if there are none.
  void accept_inputs(const Arguments& operands);
  void require_sense() const;

  Arguments inputs;
  collect::Options options;
  ReportFlags report_flags;
};

}  // namespace jitinject::cli
