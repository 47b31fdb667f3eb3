#pragma once

#include <array>
#include <map>
#include <vector>

#include "model/code_index.h"

namespace jitinject::model {

// The call chains of one event that have a part in user space.
struct ChainTally {
  // More than the frames with which an interpreter starts up.
  static constexpr u64 kFewFrames = 5;

  u64 count = 0;
  u64 broken = 0;   // whose second user frame is missing, or in no code
  u64 shallow = 0;  // with at most kFewFrames in code
  u64 deepest = 0;  // as the kernel counts frames
  u64 at_deepest = 0;

  void add(bool has_caller, u64 frames_in_code, u64 depth) {
    ++count;
    broken += !has_caller;
    shallow += frames_in_code <= kFewFrames;
    note_depth(depth, 1);
  }
  void note_depth(u64 depth, u64 chains) {
    if (depth < deepest) return;
    at_deepest = chains + (std::exchange(deepest, depth) == depth ? at_deepest : 0);
  }

  bool operator==(const ChainTally&) const = default;
  ChainTally& operator+=(const ChainTally& other) {
    count += other.count;
    broken += other.broken;
    shallow += other.shallow;
    note_depth(other.deepest, other.at_deepest);
    return *this;
  }
};

// What became of one process's samples.
struct Tally {
  u64 samples = 0;
  std::array<u64, kAddressClassCount> user_samples{};  // by the class of the sampled instruction
  u64 named_frames = 0;                                // JIT frames in call chains
  u64 unnamed_frames = 0;
  u64 chains_with_jit = 0;  // that have such frames
  u64 chains_with_unnamed = 0;
  u64 repaired_chains = 0;
  std::vector<ChainTally> chains;  // by event, up to the last that has any

  void add_jit_frames(u64 all, u64 named) {
    named_frames += named;
    unnamed_frames += all - named;
    chains_with_jit += all > 0;
    chains_with_unnamed += all > named;
  }
  ChainTally& chains_of(size_t event) {
    if (event >= chains.size()) chains.resize(event + 1);
    return chains[event];
  }
  u64 deepest_chain() const {
    u64 deepest = 0;
    for (const ChainTally& of_event : chains) deepest = std::max(deepest, of_event.deepest);
    return deepest;
  }

  u64 count(AddressClass address_class) const {
    return user_samples[static_cast<size_t>(address_class)];
  }
  u64 named_samples() const {
    return count(AddressClass::kFromJitdump) + count(AddressClass::kFromPerfMap) +
           count(AddressClass::kInjected);
  }
  u64 unnamed_samples() const {
    return count(AddressClass::kLoadedLater) + count(AddressClass::kUndescribed);
  }
  u64 jit_samples() const { return named_samples() + unnamed_samples(); }

  bool operator==(const Tally&) const = default;
  Tally& operator+=(const Tally& other) {
    samples += other.samples;
    for (size_t i = 0; i < kAddressClassCount; ++i) user_samples[i] += other.user_samples[i];
    named_frames += other.named_frames;
    unnamed_frames += other.unnamed_frames;
    chains_with_jit += other.chains_with_jit;
    chains_with_unnamed += other.chains_with_unnamed;
    for (size_t event = 0; event < other.chains.size(); ++event)
      chains_of(event) += other.chains[event];
    repaired_chains += other.repaired_chains;
    return *this;
  }
};

// Of the processes that have samples.
using Tallies = std::map<ProcessId, Tally>;

}  // namespace jitinject::model
