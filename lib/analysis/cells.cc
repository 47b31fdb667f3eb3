#include "analysis/cells.h"

#include <fmt/format.h>

#include <cmath>
#include <filesystem>

#include "base/text.h"
#include "profile/names.h"

namespace jitinject::analysis {
namespace {

bool is_time(const profile::Measure& measure) {
  return measure.has_own_weights() ? measure.unit == "nanoseconds" : measure.period_is_time;
}

}  // namespace

std::string share_of(double part, double whole) {
  if (part == 0) return "0%";
  const double percent = 100 * part / whole;
  return percent < 0.05 ? "<0.1%" : fmt::format("{:.1f}%", percent);
}
std::string share_of(u64 part, u64 whole) {
  return share_of(static_cast<double>(part), static_cast<double>(whole));
}

std::string quantity(double value, const profile::Measure& measure) {
  constexpr std::array<std::string_view, 4> kTimes{" ns", " us", " ms", " s"};
  constexpr std::array<std::string_view, 7> kCounts{"", "k", "M", "G", "T", "P", "E"};
  const auto units = is_time(measure) ? std::span<const std::string_view>(kTimes) : kCounts;
  if (value == 0) return "0";
  size_t unit = 0;
  for (; std::abs(value) >= 999.5 && unit + 1 < units.size(); ++unit) value /= 1000;
  const int decimals =
      std::abs(value) >= 99.95 || value == std::round(value) ? 0 : 1 + (std::abs(value) < 9.995);
  return fmt::format("{:.{}f}{}", value, decimals, units[unit]);
}

std::string short_place(const Function& function) {
  std::error_code ignored;
  static const std::string folder =
      printable(std::filesystem::current_path(ignored).string()) + '/';
  const std::string place = profile::place_of(function);
  return folder.size() > 2 && place.starts_with(folder) ? place.substr(folder.size()) : place;
}

std::vector<std::string> names_of(std::span<const Function> shown) {
  std::vector<const Function*> functions;
  for (const Function& function : shown) functions.push_back(&function);
  return profile::distinct_names(functions, false);
}

}  // namespace jitinject::analysis
