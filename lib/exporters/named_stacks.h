// For formats that know a frame only by its name.
#pragma once

#include "exporters/spelling.h"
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
  // The thread's name, the functions, a frame for each label, and one for a wait.
  const Spelling& spelling() const { return spelling_; }

 private:
  std::vector<Name> names_;
  Spelling spelling_;
};

}  // namespace jitinject::exporters
