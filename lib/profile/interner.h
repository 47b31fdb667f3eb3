#pragma once

#include <deque>
#include <string>

#include "base/hash_index.h"

namespace jitinject::profile {

template <class... Fields>
size_t hash_of(const Fields&... fields) {
  size_t hash = 0;
  ((hash = (hash * 1'000'003) ^ std::hash<Fields>{}(fields)), ...);
  return hash;
}

// Numbers distinct values from 0, in the order in which they first come. They never move. A T is
// text or a number, or has a hash().
template <class T>
class Interner {
 public:
  u32 add(T value) {
    const u32 id = index_.find_or_add(hash_bits(hash_for(value), 32),
                                      [&](u32 known) { return values_[known] == value; });
    if (id == size()) values_.push_back(std::move(value));
    return id;
  }

  u32 size() const { return values_.size(); }
  const T& operator[](u32 id) const { return values_[id]; }

 private:
  static size_t hash_for(const T& value) {
    if constexpr (requires { value.hash(); }) {
      return value.hash();
    } else {
      return hash_of(value);
    }
  }

  std::deque<T> values_;
  HashIndex index_;
};

}  // namespace jitinject::profile
