// An id is an `enum class : u32` that numbers the rows of one table, so that the compiler refuses
// it for any other table.
#pragma once

#include <ranges>
#include <vector>

#include "base/word_store.h"

namespace jitinject {

template <class Id>
constexpr u32 number_of(Id id) {
  return static_cast<u32>(id);
}

// The same numbers, as ids.
template <class Id, class Numbers>
auto as_ids(Numbers&& numbers) {
  return std::views::transform(std::forward<Numbers>(numbers),
                               [](u32 number) { return Id{number}; });
}

// A vector that is indexed by one kind of id.
template <class Id, class T>
class ById {
 public:
  ById() = default;
  explicit ById(size_t count, const T& value = {}) : values_(count, value) {}

  u32 size() const { return values_.size(); }
  bool empty() const { return values_.empty(); }
  auto ids() const { return as_ids<Id>(std::views::iota(u32{0}, size())); }
  auto begin() const { return values_.begin(); }
  auto end() const { return values_.end(); }

  const T& operator[](Id id) const { return values_[number_of(id)]; }
  T& operator[](Id id) { return values_[number_of(id)]; }

  void reserve(size_t count) { values_.reserve(count); }
  Id append(T value) {
    values_.push_back(std::move(value));
    return Id{size() - 1};
  }

 private:
  std::vector<T> values_;
};

}  // namespace jitinject
