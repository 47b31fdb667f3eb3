#pragma once

#include "stacks/name_gaps.h"
#include "stacks/stack_counter.h"

namespace jitinject::stacks {

// Gives one recording's stacks names, and shapes them as the options ask. Owners and locations join
// the profile in the order of the samples, so it is the same however heads and sites were numbered.
class Merger {
 public:
  Merger(const recording::Recording& recording, const Options& options, StackCounter& counted,
         u64 deepest_chain);

  // Adds their names and their total to the profile. Call it once, before move_stacks().
  NameGaps add_names(std::vector<NamedSite> sites, profile::Profile& profile, Omissions& omissions);
  // Empties the counter's tally into `merged`, where the recording starts at `first_position`.
  // Returns the id there for each id here, or Timeline::kNoStack.
  std::vector<u32> move_stacks(profile::StackTally& merged, u64 first_position);

 private:
  using Stack = profile::StackTally::Stack;
  struct Survey;

  bool is_in_focus(const Stack& stack) const;
  Words without_leaves(const Stack& stack) const;
  template <class Visit>
  void for_each_frame(const Stack& stack, const Visit& visit) const;
  void survey(size_t shard, Survey& found) const;
  profile::Owner owner_of(const StackHead& head) const;

  const recording::Recording& recording_;
  const Options& options_;
  StackCounter& counted_;

  // By head
  std::vector<StackHead> heads_;
  std::vector<u8> gets_cut_mark_;
  std::vector<u32> owners_;

  // By site. The mark of a cut stack is one more.
  std::vector<u8> in_focus_;    // empty without --focus
  std::vector<u8> is_dropped_;  // empty unless any is
  std::vector<u32> locations_;
};

}  // namespace jitinject::stacks
