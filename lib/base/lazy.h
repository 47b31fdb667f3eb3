#pragma once

#include <atomic>
#include <mutex>

namespace jitinject {

// A value that the first thread to need it makes.
template <class T>
class Lazy {
 public:
  T& get(const auto& make) {
    std::call_once(once_, [&] {
      value_ = make();
      is_made_.store(true, std::memory_order_release);
    });
    return value_;
  }

  // Null until some thread has made it.
  const T* if_made() const { return is_made_.load(std::memory_order_acquire) ? &value_ : nullptr; }

 private:
  std::once_flag once_;
  std::atomic<bool> is_made_ = false;
  T value_{};
};

}  // namespace jitinject
