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
};

// Any worker may add stacks.
class GapCounter {
 public:
  explicit GapCounter(std::span<const NamedSite> sites);

  // One worker's part.
  class Part {
   public:
    explicit Part(const GapCounter& counter) : sites_(counter.sites_), has_gap_(counter.has_gap_) {}

    // `stack` has numbers of sites, innermost first.
    void add(Words stack, u64 samples);

   private:
    friend class GapCounter;

    std::span<const NamedSite> sites_;
    Bytes has_gap_;
    NameGaps gaps_;
    std::vector<const NamedSite*> noted_;  // in the stack at hand
  };

  Part& local() { return parts_.local(*this); }
  NameGaps sum();

 private:
  std::span<const NamedSite> sites_;
  std::vector<u8> has_gap_;  // by site; far smaller than they are, so it stays in the cache
  PerWorker<Part> parts_;
};

}  // namespace jitinject::stacks
