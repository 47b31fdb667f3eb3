// Turns on the JIT support of whichever runtimes a command may start, as jit/runtimes.cc says.
#pragma once

#include <set>

#include "jit/runtimes.h"
#include "recorder/child_process.h"

namespace jitinject::recorder {

// By Runtime::id.
using RuntimeSet = std::set<std::string_view>;

struct Workload {
  Words command;
  Variables variables;  // only those that we change
  Words settings;       // as NAME=VALUE, without the user's part of a list
  RuntimeSet runtimes;  // whose support we turn on
  RuntimeSet also_by_user;
  const jit::Runtime* flagged = nullptr;  // The command is this one, and has got its flag from us.
  bool needs_user_stacks = false;

  // Whether a process of the runtime that had these arguments would write no file without us.
  bool is_the_only_cause(const jit::Runtime& runtime, const Words& arguments) const;
};

// It runs some runtimes for a moment, to see whether they know a switch.
Workload with_jit_support(Words command, const RuntimeSet& wanted);

}  // namespace jitinject::recorder
