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
        locations_(sites_.size()),
        focus_by_site_(sites_.size()) {}

  // Returns the profile's number for each stack, or Timeline::kNoStack.
  std::vector<u32> merge(Omissions& omissions, MissingSymbols& missing);

 private:
  // Where a function's name lies, so that a long name is read once and not for each site.
  using NameKey = std::tuple<const void*, size_t, std::string_view, bool>;

  bool is_in_focus(u32 site, const Pattern& focus);
  u32 enter(u32 site) {
    std::optional<u32>& location = locations_[site];
    if (!location) location = add_location(site);
    return *location;
  }
  u32 add_location(u32 site);
  u32 enter_owner(Words head);
  void count_missing(Words sites, u64 samples, MissingSymbols& missing) const;

  const recording::Recording& recording_;
  const Options& options_;
  const StackCounter& counted_;
  std::vector<NamedSite> sites_;
  profile::Profile& profile_;
  std::vector<std::optional<u32>> locations_;  // by site
  std::vector<std::optional<bool>> focus_by_site_;
  std::map<NameKey, u32> functions_;
  std::map<NameKey, bool> focus_by_name_;
  SequenceTable heads_;
  std::vector<u32> owners_;  // by head
};

}  // namespace jitinject::stacks
