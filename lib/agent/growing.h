#pragma once

#include <algorithm>
#include <cstdlib>

#include "base/bytes.h"

namespace jitinject::agent {

// A vector that needs no C++ run-time. If memory runs out, it stops growing and remembers that.
template <class T>
class Growing {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  Growing() = default;
  Growing(const Growing&) = delete;
  Growing& operator=(const Growing&) = delete;
  ~Growing() { free(items_); }

  bool is_whole() const { return is_whole_; }
  size_t size() const { return size_; }
  std::span<T> items() const { return {items_, size_}; }
  T& operator[](size_t index) const { return items_[index]; }

  bool add(const T& item) { return add_all({&item, 1}); }
  bool add_all(std::span<const T> more) {
    if (size_ + more.size() > room_) grow(size_ + more.size());
    if (!is_whole_) return false;
    size_ = std::ranges::copy(more, items_ + size_).out - items_;
    return true;
  }

 private:
  void grow(size_t needed) {
    constexpr size_t kLeast = 1024 / sizeof(T);
    const size_t room = std::max(2 * needed, kLeast);
    void* larger = is_whole_ ? realloc(items_, room * sizeof(T)) : nullptr;
    is_whole_ = larger != nullptr;
    if (!larger) return;
    items_ = static_cast<T*>(larger);
    room_ = room;
  }

  T* items_ = nullptr;
  size_t size_ = 0;
  size_t room_ = 0;
  bool is_whole_ = true;
};

// The bytes of some records.
class Output : public Growing<u8> {
 public:
  template <class... Fields>
  void put(const Fields&... fields) {
    (add_all({reinterpret_cast<const u8*>(&fields), sizeof fields}), ...);
  }
  // They are joined, and a NUL ends them.
  template <class... Texts>
  void put_text(const Texts&... parts) {
    (add_all(text_bytes(parts)), ...);
    add(0);
  }
  // Fills in a field that was put before.
  template <class Field>
  void set(size_t offset, Field value) {
    if (is_whole()) store<Field>(&(*this)[offset], value);
  }
};

}  // namespace jitinject::agent
