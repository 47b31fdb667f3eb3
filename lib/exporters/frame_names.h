// The frames of the formats that know a frame only by its name.
#pragma once

#include "exporters/frame_table.h"
#include "profile/names.h"
#include "profile/profile.h"

namespace jitinject::exporters {

class FrameNames {
 public:
  // `adapt` changes what the format cannot hold. Frames whose names are then equal are one.
  FrameNames(const profile::Profile& profile, const profile::CodeNames& names,
             const std::function<void(std::string& name, CodeKind kind)>& adapt);

  // Frames are numbered in alphabetical order.
  const std::vector<std::string>& all() const { return names_; }
  // A stack has its thread's name, its functions, a frame for each label, and one for a wait.
  const FrameTable& table() const { return table_; }

 private:
  std::vector<std::string> names_;
  FrameTable table_;
};

}  // namespace jitinject::exporters
