#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "base/bytes.h"

namespace jitinject::profile {

template <class... Fields>
size_t hash_of(const Fields&... fields) {
  size_t hash = 0;
  ((hash = (hash * 1'000'003) ^ std::hash<Fields>{}(fields)), ...);
  return hash;
}

// Numbers distinct values from 0, in the order in which they first come. A T is a string, or has a
// hash().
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
  struct Hash {
    size_t operator()(const std::string& text) const { return hash_of(text); }
    size_t operator()(const auto& value) const { return value.hash(); }
  };

  std::unordered_map<T, u32, Hash> ids_;
  std::vector<const T*> values_;
};

}  // namespace jitinject::profile
