#pragma once

#include <regex.h>

#include <memory>
#include <string>

namespace jitinject::stacks {

// A POSIX extended regular expression. std::regex would overflow the stack on a long name.
class Pattern {
 public:
  // Throws std::invalid_argument.
  explicit Pattern(const std::string& text);

  bool is_found_in(const std::string& text) const {
    return regexec(compiled_.get(), text.c_str(), 0, nullptr, 0) == 0;
  }

 private:
  std::shared_ptr<regex_t> compiled_;
};

}  // namespace jitinject::stacks
