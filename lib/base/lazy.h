#pragma once

#include <mutex>

namespace jitinject {

// A value that the first thread to need it makes.
template <class T>
class Lazy {
 public:
  T& get(const auto& make) {
    std::call_once(is_made_, [&] { value_ = make(); });
    return value_;
  }

 private:
  std::once_flag is_made_;
  T value_{};
};

}  // namespace jitinject
