#pragma once

#include <mutex>
#include <set>
#include <string>
#include <string_view>

namespace jitinject {

// Holds one copy of each text. Any thread may use it.
class StringPool {
 public:
  // The view lasts as long as the pool, and a NUL follows it.
  std::string_view keep(std::string_view text) {
    const std::scoped_lock lock(mutex_);
    const auto found = texts_.find(text);
    return found == texts_.end() ? *texts_.emplace(text).first : *found;
  }

 private:
  std::mutex mutex_;
  std::set<std::string, std::less<>> texts_;
};

}  // namespace jitinject
