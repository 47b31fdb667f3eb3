// How many samples have frames without a good name, and why.
#pragma once

#include "stacks/naming.h"

namespace jitinject::stacks {

struct NameGap {
  u64 samples = 0;                      // that have such a frame
  u64 own_samples = 0;                  // whose innermost frame is one
  std::map<std::string, u64> culprits;  // files, or interpreters, and their samples
  bool lacks_build_id = false;          // The recording has none for one of the files.
};

struct NameGaps {
  u64 samples = 0;  // with a gap or without
  std::map<NamedSite::Missing, NameGap> by_cause;

  // `stack` has numbers of `sites`, innermost first.
  void add(Words stack, u64 its_samples, std::span<const NamedSite> sites);
};

}  // namespace jitinject::stacks
