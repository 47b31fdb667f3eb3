#pragma once

#include <array>
#include <map>

#include "model/code_index.h"

namespace jitinject::model {

// What became of one process's samples.
struct Tally {
  u64 samples = 0;
  std::array<u64, kVerdictCount> user_samples{};  // by the verdict on the sampled instruction
  u64 named_frames = 0;                           // JIT frames in call chains
  u64 unnamed_frames = 0;
  u64 chains = 0;         // with a part in user space
  u64 broken_chains = 0;  // whose second user frame is missing, or in no code
  u64 repaired_chains = 0;

  u64 count(Verdict verdict) const { return user_samples[static_cast<size_t>(verdict)]; }
  u64 named_samples() const {
    return count(Verdict::kFromJitdump) + count(Verdict::kFromPerfMap) + count(Verdict::kInjected);
  }
  u64 unnamed_samples() const {
    return count(Verdict::kLoadedLater) + count(Verdict::kUndescribed);
  }
  u64 jit_samples() const { return named_samples() + unnamed_samples(); }

  bool operator==(const Tally&) const = default;
  Tally& operator+=(const Tally& other) {
    samples += other.samples;
    for (size_t i = 0; i < kVerdictCount; ++i) user_samples[i] += other.user_samples[i];
    named_frames += other.named_frames;
    unnamed_frames += other.unnamed_frames;
    chains += other.chains;
    broken_chains += other.broken_chains;
    repaired_chains += other.repaired_chains;
    return *this;
  }
};

// Of the processes that have samples.
using Tallies = std::map<ProcessId, Tally>;

}  // namespace jitinject::model
