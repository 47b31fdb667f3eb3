#pragma once

#include <vector>

#include "base/interner.h"

namespace jitinject::analysis {

// A sum for each key, in the order in which the keys came.
template <class Key, class Sum>
class SumsBy {
 public:
  Sum& operator[](const Key& key) {
    const u32 number = keys_.add(key);
    if (number == sums_.size()) sums_.emplace_back();
    return sums_[number];
  }
  void for_each(const auto& visit) const {
    for (u32 number = 0; number < sums_.size(); ++number) visit(keys_[number], sums_[number]);
  }

 private:
  Interner<Key> keys_;
  std::vector<Sum> sums_;
};

}  // namespace jitinject::analysis
