// Turns on the JIT support of whichever runtimes a command may start, as jit/runtimes.cc says.
#pragma once

#include <set>

#include "launch/child_process.h"
#include "runtimes/runtimes.h"

namespace jitinject::launch {

// By Runtime::id.
using RuntimeSet = std::set<std::string_view>;

struct Workload {
  Arguments command;
  Variables variables;  // only those that we change
  Arguments settings;   // as NAME=VALUE, without the user's part of a list
  RuntimeSet runtimes;  // whose support we turn on
  RuntimeSet also_by_user;
  const runtimes::Runtime* flagged =
      nullptr;  // The command is this one, and has got its flag from us.
  bool needs_user_stacks = false;
  bool may_need_user_stacks = false;

  // Whether a process of the runtime that had these arguments would write no file without us.
  bool is_the_only_cause(const runtimes::Runtime& runtime, const Arguments& arguments) const;
};

// It runs some runtimes for a moment, to see whether they know a switch. `has_agent` says whether
// the JVM's can be used.
Workload with_jit_support(Arguments command, const RuntimeSet& wanted, bool has_agent);

}  // namespace jitinject::launch
