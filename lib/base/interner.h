#pragma once

#include <bit>
#include <string>
#include <tuple>

#include "base/hash_index.h"
#include "base/ids.h"

namespace jitinject {

template <class... Fields>
size_t hash_of(const Fields&... fields) {
  size_t hash = 0;
  ((hash = (hash * 1'000'003) ^ std::hash<Fields>{}(fields)), ...);
  return hash;
}

// Numbers distinct values from 0, in the order in which they first come. A T is text, a number or a
// tuple of those, or has a hash().
template <class T, class Id = u32>
class Interner {
 public:
  Id add(T value) {
    const u32 number = index_.find_or_add(hash_bits(hash_for(value), 32),
                                          [&](u32 known) { return values_[Id{known}] == value; });
    return number == size() ? values_.append(std::move(value)) : Id{number};
  }

  void reserve(size_t count) {
    values_.reserve(std::bit_ceil(count));
    index_.reserve(count);
  }
  u32 size() const { return values_.size(); }
  const T& operator[](Id id) const { return values_[id]; }
  const ById<Id, T>& values() const& { return values_; }
  ById<Id, T> values() && { return std::move(values_); }

 private:
  static size_t hash_for(const T& value) {
    if constexpr (requires { value.hash(); }) {
      return value.hash();
    } else if constexpr (requires { std::tuple_size<T>::value; }) {
      return std::apply([](const auto&... fields) { return hash_of(fields...); }, value);
    } else {
      return hash_of(value);
    }
  }

  ById<Id, T> values_;
  HashIndex index_;
};

}  // namespace jitinject
