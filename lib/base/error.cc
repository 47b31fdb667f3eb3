#include "base/error.h"

#include <fmt/format.h>

#include <cerrno>
#include <system_error>

#include "base/exhaustion.h"

namespace jitinject {

Error::Error(std::string_view file, std::string_view cause)
    : std::runtime_error(fmt::format("{}: {}", file, cause)), cause_offset_(file.size() + 2) {}

Error::Error(std::string_view file, u64 offset, std::string_view cause)
    : Error(file, fmt::format("at offset {}: {}", offset, cause)) {}

Error Error::from_errno(std::string_view file, std::string_view action) {
  const int number = errno;
  throw_if_exhausted(number);
  const std::string meaning = std::generic_category().message(number);
  return {file, fmt::format("cannot {}: {}", action, meaning)};
}

void fail_invariant(const char* claim) {
  throw std::logic_error(fmt::format("internal error, please report it: expected that {}", claim));
}

}  // namespace jitinject
