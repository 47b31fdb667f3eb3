// Draws a comparison as a flame graph.
#pragma once

#include <vector>

#include "analysis/comparison.h"
#include "page/page_data.h"
#include "profile/stack_tally.h"

namespace jitinject::page {

class DiffPage {
 public:
  // Keeps the stacks of a run, whose profile can then go. The base's runs have the lowest numbers,
  // and may come in any order.
  void add_run(size_t run, const profile::Profile& profile);
  void write(std::span<const analysis::Run> runs, const analysis::Comparison& comparison,
             const io::File& file) &&;

 private:
  // Lines and symbols change with every edit, so a location is only its functions and a tier.
  struct Location {
    size_t run = 0;
    std::vector<profile::FunctionId> functions;  // outermost first
    Tier tier;

    size_t hash() const { return hash_of(run, functions.front(), functions.back()); }
    bool operator==(const Location&) const = default;
  };
  struct Owner {
    size_t run = 0;
    size_t thread = 0;  // among analysis::Run::threads
    profile::State state{};
    profile::Charge charge;  // It has a function only if that is a row. Its depth counts calls.
  };

  ById<profile::LocationId, u32> add_locations(const analysis::Comparison& comparison,
                                               Frames& all_frames,
                                               exporters::FrameTable& table) const;

  // The stacks of all runs, with these for their owners and locations.
  ById<profile::OwnerId, Owner> owners_;
  Interner<Location> locations_;
  profile::StackTally stacks_;
  u64 next_position_ = 0;
  bool charges_leaves_ = true;
};

}  // namespace jitinject::page
