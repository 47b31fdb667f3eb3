// For formats that know a frame only by its name.
#pragma once

#include "profile/profile.h"

namespace jitinject::exporters {

struct Name {
  std::string text;
  profile::CodeKind kind = profile::CodeKind::kOther;

  auto operator<=>(const Name&) const = default;
};

class FrameNames {
 public:
  // `respell` changes what a format cannot hold.
  explicit FrameNames(
      const profile::Profile& profile, const std::function<void(Name&)>& respell = [](Name&) {});

  // They are numbered in alphabetical order.
  const std::vector<Name>& all() const { return names_; }
  // Outermost first: the thread's name, the functions, a frame for each label, and one for a wait.
  void frames_of(u32 stack, std::vector<u32>& frames) const;
  // Stacks that read the same, added up, in alphabetical order. With waits, busy threads come
  // first. Those of weight 0 are left out.
  profile::StackTable merged() const;

 private:
  const profile::Profile& profile_;
  std::vector<Name> names_;
  std::vector<u32> of_function_;
  std::vector<std::vector<u32>> of_owner_;  // its thread's, then its labels'
};

}  // namespace jitinject::exporters
