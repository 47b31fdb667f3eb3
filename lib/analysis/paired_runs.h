// All runs side by side: what each function took in each of them.
#pragma once

#include "analysis/noise.h"
#include "analysis/pairing.h"
#include "analysis/run.h"

namespace jitinject::analysis {

// Each amount is the mean over a side's runs.
struct Sides {
  double base = 0;
  double next = 0;

  double growth() const { return next - base; }
};

// A cost in each run. Only the running part follows the machine's speed.
struct Costs {
  Amounts running;
  Amounts waiting;

  // Moves a part of `whole`, which is what this was at first. What is left stays as uncertain as
  // that.
  void move_to(Costs& target, const Costs& whole, double part);
};

struct PairedFunction {
  // What the latest run of a side that has the function says of it.
  struct Sighting {
    std::string name;
    u32 line = 0;
    u32 code_hash = 0;
  };

  Function function;  // as it was last seen
  u32 file = 0;       // see Pairing::file_of()
  std::optional<Sighting> in_base;
  std::optional<Sighting> in_next;
  Sides cost;
  Sides self;
  Sides total;
  Sides waiting;  // a part of the cost
  std::array<Sides, profile::kCauseNames.size()> causes;
  // Nothing if under a tenth of either side's runs have it. Such functions can be many, and none is
  // judged by itself.
  std::optional<Costs> costs;
};

// Runs of one benchmark have at least this part of the base's cost in the same functions.
constexpr double kLeastInCommon = 0.2;

struct PairedRuns {
  struct CallCost {
    Sides all;
    Sides direct;
  };

  // The base's runs come first. With `is_relative`, each run is scaled to the base's mean total.
  PairedRuns(std::span<const Run> runs, size_t base_runs, bool is_relative);

  std::vector<PairedFunction> functions;
  std::map<std::pair<u32, u32>, CallCost> calls;  // by the numbers of the callee and the caller
  Sides samples;
  Sides total;
  Amounts totals;
  Amounts rare;  // the running time of all functions that have no `costs`
  // For each run, the number of each function that is compared, and what it costs there.
  std::vector<ById<profile::FunctionId, std::optional<u32>>> numbers;
  std::vector<std::vector<std::pair<u32, double>>> costs_by_run;
};

}  // namespace jitinject::analysis
