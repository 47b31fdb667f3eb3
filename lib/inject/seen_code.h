#pragma once

#include <map>
#include <tuple>

#include "image/placement.h"
#include "inject/address_space.h"
#include "model/tally.h"

namespace jitinject::inject {

// The part of a function that a process had samples in, between two MMAP records at that address.
struct SampledRange {
  Range addresses;
  u64 offset = 0;  // of `addresses` in the function
  u64 mapping_piece = 0;
  u64 valid_from = 0;
  // The earliest sample that needs it.
  u64 time = 0;
  u64 position = 0;
  perfdata::SampleId id;

  bool precedes(const SampledRange& other) const {
    return std::tie(time, position) < std::tie(other.time, other.position);
  }
};

struct SampledRangeKey {
  u32 pid = 0;  // as perf will file the sample
  model::ProcessId process = 0;
  u64 address = 0;
  model::LoadId load = 0;
  u64 mapping = 0;  // its place in the recording, or 0

  auto operator<=>(const SampledRangeKey&) const = default;
};
using SampledRanges = std::map<SampledRangeKey, SampledRange>;

// Which code and addresses a pass over the samples met. It is the same for any number of threads.
struct SeenCode {
  image::LoadMarks loads;
  std::vector<u8> sampled_mappings;  // by MappingId
  model::Tallies tallies;
  AddressSpace space;            // has every address that was not moved
  SampledRanges sampled_ranges;  // only if asked for

  bool saw_jit_code() const { return std::ranges::find(loads, 1) != loads.end(); }
};

}  // namespace jitinject::inject
