#pragma once

#include "stacks/naming.h"
#include "stacks/options.h"

namespace jitinject::stacks {

// Turns the named sites of one recording into a profile's locations, functions and modules. Only
// add() touches the profile, which must have no name of a stack that is left out.
class SiteLocations {
 public:
  // `sites` outlive it.
  explicit SiteLocations(std::span<const NamedSite> sites);

  // For each site, whether --focus matches one of its functions.
  std::vector<u8> in_focus(const Options& options) const;
  // Adds these sites in this order, and notes each one's location. It is the last call.
  void add(Words order, profile::Profile& profile, std::span<u32> locations);

 private:
  u32 add(u32 site, profile::Profile& profile);

  std::span<const NamedSite> sites_;
  std::vector<profile::Function> functions_;
  // The functions of all sites' places, end to end, and where each site's begin.
  std::vector<u32> function_at_place_;
  std::vector<u32> first_place_;

  // What the profile has so far
  std::vector<std::optional<u32>> function_numbers_;
  std::map<const profile::Module*, u32> module_numbers_;
};

}  // namespace jitinject::stacks
