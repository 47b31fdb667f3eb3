#pragma once

#include "stacks/naming.h"
#include "stacks/stack_counter.h"

namespace jitinject::stacks {

// How many samples have a frame without a name, by what was lacking and in which file.
using MissingSymbols = std::map<NamedSite::Missing, std::map<std::string, u64>>;

// Adds one recording's stacks to a profile, with names, and shaped as the options ask. It goes by
// the order of the samples, so the profile is the same however the sites were numbered.
class Merger {
 public:
  Merger(const recording::Recording& recording, const Options& options, const StackCounter& counted,
         std::vector<NamedSite> sites, profile::Profile& profile)
      : recording_(recording),
        options_(options),
        counted_(counted),
        sites_(std::move(sites)),
        profile_(profile),
        entered_(sites_.size()) {}

  // Returns the profile's number for each stack, or Timeline::kNoStack.
  std::vector<u32> merge(Omissions& omissions, MissingSymbols& missing);

 private:
  struct Entered {
    u32 location;
    bool is_in_focus;
  };

  Entered enter(u32 site) {
    std::optional<Entered>& entered = entered_[site];
    if (!entered) entered = add_location(site);
    return *entered;
  }
  Entered add_location(u32 site);
  u32 enter_function(const NamedSite& site, const dwarf::SourcePlace& place);
  u32 enter_owner(Words head);
  void count_missing(Words sites, u64 samples, MissingSymbols& missing) const;

  const recording::Recording& recording_;
  const Options& options_;
  const StackCounter& counted_;
  std::vector<NamedSite> sites_;
  profile::Profile& profile_;
  std::vector<std::optional<Entered>> entered_;  // by site
  // By where its name lies, so that a long name is read once and not for each site.
  std::map<std::tuple<const void*, size_t, std::string_view, bool>, u32> functions_;
  std::unordered_map<u32, bool> focus_by_function_;
  SequenceTable heads_;
  std::vector<u32> owners_;  // by head
};

}  // namespace jitinject::stacks
