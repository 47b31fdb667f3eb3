// Strings for a library that has no C++ run-time, and that may not allocate after vfork().
#pragma once

#include <algorithm>
#include <array>
#include <climits>
#include <cstdint>
#include <string_view>

namespace preload {

using Text = std::string_view;

// Unlike substr(), these never throw.
inline Text before(Text text, size_t end) { return {text.data(), std::min(end, text.size())}; }
inline Text after(Text text, size_t start) {
  text.remove_prefix(std::min(start, text.size()));
  return text;
}

inline bool contains(Text text, Text part) { return text.find(part) != Text::npos; }
inline Text name_in(Text path) { return after(path, path.rfind('/') + 1); }
inline Text folder_in(Text path) { return before(path, path.rfind('/') + 1); }

// Whether `matches` holds for any of the words between the separators.
template <class Predicate>
bool any_word(Text text, Text separators, const Predicate& matches) {
  while (!text.empty()) {
    const Text word = before(text, text.find_first_of(separators));
    if (!word.empty() && matches(word)) return true;
    text = after(text, word.size() + 1);
  }
  return false;
}

// Texts and numbers, joined. One that is too long for a path is cut.
class Path {
 public:
  template <class... Parts>
  explicit Path(const Parts&... parts) {
    (append(parts), ...);
  }

  const char* c_str() const { return bytes_.data(); }
  char* data() { return bytes_.data(); }
  Text text() const { return {bytes_.data(), size_}; }

 private:
  void append(Text text) {
    for (const char c : before(text, bytes_.size() - 1 - size_)) bytes_[size_++] = c;
  }
  void append(uint64_t number) {
    std::array<char, 20> digits{};
    size_t first = digits.size();
    for (; number > 0 || first == digits.size(); number /= 10)
      digits[--first] = static_cast<char>('0' + (number % 10));
    append(Text(&digits[first], digits.size() - first));
  }

  std::array<char, PATH_MAX> bytes_{};
  size_t size_ = 0;
};

}  // namespace preload
