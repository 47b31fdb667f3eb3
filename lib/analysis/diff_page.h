// A comparison as a flame graph.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "analysis/comparison.h"
#include "exporters/page_data.h"
#include "profile/stack_tally.h"

namespace jitinject::analysis {

class DiffPage {
 public:
  // Keeps the stacks of a run, whose profile can then go. The base's runs come first.
  void add_run(const Run& run, const profile::Profile& profile);
  void write(const Comparison& comparison, const io::File& file) &&;

 private:
  // Lines and symbols change with every edit, so a frame is only this.
  struct Frame {
    u32 function = 0;  // among its run's
    exporters::Role role = exporters::Role::kUnknown;
    std::string tier;

    size_t hash() const { return profile::hash_of(function, tier); }
    bool operator==(const Frame&) const = default;
  };
  struct Lane {
    std::string name;
    profile::Interner<Frame> frames;
  };

  exporters::Spelling add_lanes(const Comparison& comparison, exporters::PageData& page) const;

  std::vector<Lane> lanes_;  // one for each run
  u32 frame_count_ = 0;
  std::set<u32> owners_;
  // An owner is a lane and a state, and the locations are the frames of all lanes, end to end.
  profile::StackTally stacks_;
};

}  // namespace jitinject::analysis
