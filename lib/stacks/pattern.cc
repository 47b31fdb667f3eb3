#include "stacks/pattern.h"

#include <array>
#include <stdexcept>

namespace jitinject::stacks {

Pattern::Pattern(const std::string& text) {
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

}  // namespace jitinject::stacks
