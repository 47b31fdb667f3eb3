#include "values.h"

#include <fmt/format.h>

#include <array>
#include <cmath>

#include "base/text.h"

namespace jitinject::cli {
namespace {

// The number at the front of `text`, or NaN, and the rest in lower case.
std::pair<double, std::string> split_number(const std::string& text) {
  double value = NAN;
  const char* rest = std::from_chars(text.data(), text.data() + text.size(), value).ptr;
  return {value, lower_case(rest)};
}

}  // namespace

u64 parse_count(const std::string& text, u64 least, u64 most) {
  const std::optional<u64> value =
      lower_case(text).starts_with("0x") ? parse_hex(text) : parse_number<u64>(text);
  if (!value || *value < least || *value > most) {
    throw UsageError(fmt::format("'{}' is not a number from {} to {}", text, least, most));
  }
  return *value;
}

u64 parse_duration(const std::string& text) {
  constexpr std::array<std::pair<std::string_view, double>, 5> kUnits{
      {{"ns", 1}, {"us", 1e3}, {"\u00b5s", 1e3}, {"ms", 1e6}, {"s", 1e9}}};
  constexpr double kLongest = 1e18;
  const auto [value, unit] = split_number(text);
  if (value == 0 && unit.empty()) return 0;
  for (const auto& [name, nanoseconds] : kUnits) {
    if (unit == name && value >= 0 && value * nanoseconds <= kLongest)
      return std::llround(value * nanoseconds);
  }
  throw UsageError(fmt::format("'{}' is not a duration such as 250us, 100ms or 2s", text));
}

double parse_percent(const std::string& text) {
  const auto [value, unit] = split_number(text);
  if (value >= 0 && value <= 100 && (unit.empty() || unit == "%")) return value;
  throw UsageError(fmt::format("'{}' is not a percentage from 0 to 100", text));
}

}  // namespace jitinject::cli
