#pragma once

#include "profile/identity.h"

namespace jitinject::profile {

// The functions of a profile, each once. All unnamed code of a file counts as one.
class FunctionTable {
 public:
  struct Entry {
    u32 function = 0;
    std::string tier;
  };

  explicit FunctionTable(const Profile& profile);

  u32 size() const { return identities_.size(); }
  const Identity& operator[](u32 function) const { return identities_[function]; }
  // `line` is one of the location's.
  const Entry& at(const Location& location, const Line& line) const;

 private:
  // One of the profile's functions, in one of its modules.
  using Key = std::pair<u32, u32>;

  Interner<Identity> identities_;
  std::vector<Key> keys_;  // sorted
  std::vector<Entry> entries_;
};

// The file, and the line if that is known.
std::string place_of(const Identity& identity);

// The names, with as much added as it takes to tell namesakes apart. Unless `with_places`, the
// reader is shown place_of() anyway.
std::vector<std::string> distinct_names(std::span<const Identity* const> functions,
                                        bool with_places);

}  // namespace jitinject::profile
