#pragma once

#include <memory>
#include <span>

#include "base/bytes.h"

namespace jitinject {

struct ZeroedMemoryDeleter {
  size_t size = 0;
  void operator()(void* memory) const;
};
using ZeroedMemory = std::unique_ptr<void, ZeroedMemoryDeleter>;
ZeroedMemory allocate_zeroed(size_t size);

// A fixed array that starts as zeros. Unlike a vector, a large one is not written to when it is
// made, so the workers that fill it share its page faults, and it asks for huge pages.
template <class T>
class BigArray {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  BigArray() = default;
  explicit BigArray(size_t size) : memory_(allocate_zeroed(size * sizeof(T))) {}

  size_t size() const { return memory_ ? memory_.get_deleter().size / sizeof(T) : 0; }
  bool empty() const { return size() == 0; }
  T* data() { return static_cast<T*>(memory_.get()); }
  const T* data() const { return static_cast<const T*>(memory_.get()); }
  T* begin() { return data(); }
  T* end() { return data() + size(); }
  const T* begin() const { return data(); }
  const T* end() const { return data() + size(); }
  T& operator[](size_t index) { return data()[index]; }
  const T& operator[](size_t index) const { return data()[index]; }

 private:
  ZeroedMemory memory_;
};

}  // namespace jitinject
