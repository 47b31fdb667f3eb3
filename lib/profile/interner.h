#pragma once

#include <map>
#include <vector>

#include "base/bytes.h"

namespace jitinject::profile {

// Numbers distinct values from 0, in the order in which they first come.
template <class T>
class Interner {
 public:
  Interner() = default;
  Interner(Interner&&) noexcept = default;
  Interner& operator=(Interner&&) noexcept = default;

  u32 add(T value) {
    const auto [entry, is_new] = ids_.try_emplace(std::move(value), size());
    if (is_new) values_.push_back(&entry->first);
    return entry->second;
  }

  u32 size() const { return values_.size(); }
  const T& operator[](u32 id) const { return *values_[id]; }

 private:
  std::map<T, u32> ids_;
  std::vector<const T*> values_;
};

}  // namespace jitinject::profile
