// Finds the same function in several runs, though its folder, line and address differ.
#pragma once

#include <span>

#include "base/function.h"

namespace jitinject::analysis {

// A function of one run, which may be the same as one of another.
struct Candidate {
  Function function;
  double share = 0;  // of its run
};

class Pairing {
 public:
  // Gives each function of a run its number: that of the same function in an earlier run, or the
  // next free one.
  std::vector<u32> add_run(std::span<const Candidate> run);

  // As it was last seen.
  const Function& operator[](u32 number) const { return known_[number].function; }
  u32 size() const { return known_.size(); }

 private:
  // Gives the known files the paths that they have in this run.
  void follow_files(std::span<const Candidate> run);

  std::vector<Candidate> known_;
  std::vector<std::string>
      files_;  // For each of those, its file as the latest run to have it names it.
};

}  // namespace jitinject::analysis
