#include "profile/profile.h"

namespace jitinject::profile {

u32 Locations::add(Location location) {
  std::vector<u32> key{location.module, static_cast<u32>(location.address),
                       static_cast<u32>(location.address >> 32)};
  for (const auto [function, number] : location.lines) key.insert(key.end(), {function, number});
  const u32 id = ids_.add(key);
  if (id == size()) values_.push_back(std::move(location));
  return id;
}

}  // namespace jitinject::profile
