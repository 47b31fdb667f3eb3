#pragma once

#include <regex.h>

#include <array>
#include <memory>
#include <stdexcept>
#include <string>

namespace jitinject::profile {

// A POSIX extended regular expression. std::regex would overflow the stack on a long name.
class Pattern {
 public:
  // Throws std::invalid_argument.
  explicit Pattern(const std::string& text) : text_(text) {
    auto compiled = std::make_unique<regex_t>();
    if (const int error = regcomp(compiled.get(), text.c_str(), REG_EXTENDED | REG_NOSUB)) {
      std::array<char, 128> message{};
      regerror(error, compiled.get(), message.data(), message.size());
      throw std::invalid_argument(message.data());
    }
    compiled_ = {compiled.release(), [](regex_t* pattern) {
                   regfree(pattern);
                   delete pattern;
                 }};
  }

  const std::string& text() const { return text_; }
  bool is_found_in(const std::string& text) const {
    return regexec(compiled_.get(), text.c_str(), 0, nullptr, 0) == 0;
  }

 private:
  std::string text_;
  std::shared_ptr<regex_t> compiled_;
};

}  // namespace jitinject::profile
