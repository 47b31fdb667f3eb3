#pragma once

#include "dso/demangle.h"
#include "stacks/name_gaps.h"
#include "stacks/stack_counter.h"

namespace jitinject::stacks {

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
        demangle_(function_names(sites_)),
        profile_(profile),
        locations_(sites_.size()),
        focus_by_site_(sites_.size()) {}

  // Returns the profile's number for each stack, or Timeline::kNoStack.
  std::vector<u32> merge(u64 deepest_chain, Omissions& omissions, NameGaps& gaps);

 private:
  // Where a function's name lies, so that a long name is read once and not for each site.
  using NameKey = std::tuple<const void*, size_t, std::string_view, bool, std::string_view, u64>;

  static std::vector<std::string_view> function_names(std::span<const NamedSite> sites);
  profile::Function function_at(const NamedSite& site, const dwarf::SourcePlace& place) const;
  bool is_in_focus(u32 site);
  u32 enter(u32 site) {
    std::optional<u32>& location = locations_[site];
    if (!location) location = add_location(site);
    return *location;
  }
  u32 add_location(u32 site);
  u32 enter_owner(Words head);
  u32 enter_cut_mark();

  const recording::Recording& recording_;
  const Options& options_;
  const StackCounter& counted_;
  std::vector<NamedSite> sites_;
  dso::Demangler demangle_;
  profile::Profile& profile_;
  std::vector<std::optional<u32>> locations_;  // by site
  std::vector<std::optional<bool>> focus_by_site_;
  std::map<NameKey, u32> functions_;
  std::map<NameKey, bool> focus_by_name_;
  std::optional<u32> cut_mark_;
  SequenceTable heads_;
  std::vector<u32> owners_;  // by head
};

}  // namespace jitinject::stacks
