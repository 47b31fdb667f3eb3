// Finds the same function in several runs, though its folder, line and address differ.
#pragma once

#include "profile/identity.h"

namespace jitinject::analysis {

struct Sighting {
  profile::Identity identity;
  double share = 0;  // of its run
};

class Pairing {
 public:
  // Gives each function of a run its number: that of the same function in an earlier run, or the
  // next free one.
  std::vector<u32> add_run(std::span<const Sighting> run);

  // As it was last seen.
  const profile::Identity& operator[](u32 function) const { return known_[function].identity; }
  u32 size() const { return known_.size(); }

 private:
  // Gives the known files the paths that they have in this run.
  void follow_files(std::span<const Sighting> run);

  std::vector<Sighting> known_;
  std::vector<std::string>
      files_;  // For each of those, its file as the latest run to have it names it.
};

}  // namespace jitinject::analysis
