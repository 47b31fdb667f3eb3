#pragma once

#include <map>
#include <tuple>

#include "image/placement.h"
#include "inject/address_space.h"
#include "model/tally.h"

namespace jitinject::inject {

// A stretch of a function, needed by a process while one mapping was the newest there.
struct Use {
  Range addresses;
  u64 offset = 0;  // of `addresses` in the function
  u64 mapping_piece = 0;
  u64 valid_from = 0;
  // The earliest sample that needs it.
  u64 time = 0;
  u64 position = 0;
  perfdata::SampleId id;

  bool precedes(const Use& other) const {
    return std::tie(time, position) < std::tie(other.time, other.position);
  }
};

struct UseKey {
  u32 pid = 0;  // as perf will file the sample
  model::ProcessId process = 0;
  u64 address = 0;
  model::LoadId load = 0;
  u64 mapping = 0;  // its place in the recording, or 0

  auto operator<=>(const UseKey&) const = default;
};
using Uses = std::map<UseKey, Use>;

// What a pass over the samples learnt. It does not depend on how the work was shared out.
struct SeenCode {
  image::LoadMarks loads;
  std::vector<u8> sampled_mappings;  // by MappingId
  model::Tallies tallies;
  AddressSpace space;  // with every address that was left alone
  Uses uses;           // only if asked for

  bool saw_jit_code() const { return std::ranges::find(loads, 1) != loads.end(); }
};

}  // namespace jitinject::inject
