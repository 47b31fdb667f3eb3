// A comparison as a flame graph.
#pragma once

#include <string>
#include <vector>

#include "analysis/comparison.h"
#include "exporters/page_data.h"

namespace jitinject::analysis {

class DiffPage {
 public:
  // Keeps the stacks of a run, whose profile can then go. The base's runs come first.
  void add_run(const Run& run, const profile::Profile& profile);
  void write(const Comparison& comparison, const io::File& file) const;

 private:
  // Lines and symbols change with every edit, so a frame is only this.
  struct Frame {
    u32 function = 0;  // among its run's
    exporters::Role role = exporters::Role::kUnknown;
    std::string tier;

    size_t hash() const { return profile::hash_of(function, tier); }
    bool operator==(const Frame&) const = default;
  };
  struct RunStacks {
    std::string name;
    profile::Interner<Frame> frames;
    profile::StackTable stacks;  // A state, and then frames from the outermost in.
  };

  static void add_lane(const RunStacks& run, const Comparison& comparison,
                       exporters::PageData& page);

  std::vector<RunStacks> runs_;
};

}  // namespace jitinject::analysis
