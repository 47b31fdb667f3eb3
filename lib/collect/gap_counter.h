#pragma once

#include "advice/name_gaps.h"
#include "collect/naming.h"

namespace jitinject::collect {

// Adds up the samples whose frames lack a good name, by cause and culprit. Any worker may add
// stacks.
class GapCounter {
 public:
  explicit GapCounter(std::span<const NamedSite> sites);

  // `stack` has numbers of sites, innermost first.
  void add(Words stack, u64 samples);
  advice::NameGaps sum();

 private:
  // A cause, whom to blame for it, and whether the recording lacks that file's build id.
  using Gap = std::tuple<advice::Missing, std::string, bool>;
  static constexpr u32 kNoGap = UINT32_MAX;

  // One worker's sums.
  struct Part {
    advice::NameGaps by_cause;  // without culprits
    std::vector<u64> by_gap;
    std::vector<u32> noted;  // the gaps of the stack at hand
  };

  Interner<Gap> gaps_;
  std::vector<u32> gap_at_;  // by site
  PerWorker<Part> parts_;
};

}  // namespace jitinject::collect
