#include "profile/measure.h"

#include <fmt/format.h>

#include "base/error.h"
#include "base/text.h"

namespace jitinject::profile {
namespace {

// The event without the modifiers that perf adds or omits by itself, such as those for precision.
std::string plain_event(const std::string& event) {
  const size_t end = event.find_last_of(":/");
  if (end == std::string::npos ||
      event.find_first_not_of("ukhpPHGSD", end + 1) != std::string::npos)
    return event;
  std::string plain = event.substr(0, end);
  for (const char mode : {'u', 'k'}) {
    if (event.find(mode, end) != std::string::npos) plain += {':', mode};
  }
  return plain;
}

std::string weighing(const Measure& measure) {
  if (!measure.formula) return "counts samples";
  return fmt::format(
      "weighs them by {} (unit: {})",
      measure.formula->empty() ? "a formula" : "--weight " + shell_word(*measure.formula),
      measure.unit);
}

std::string without_spaces(std::string_view text) {
  std::string rest(text);
  std::erase(rest, ' ');
  return rest;
}

}  // namespace

bool could_be_same_formula(std::string_view a, std::string_view b) {
  return a.empty() || b.empty() || without_spaces(a) == without_spaces(b);
}

void require_alike(const Measure& first, const std::string& first_name, const Measure& other,
                   const std::string& other_name) {
  if (plain_event(first.event) != plain_event(other.event) || first.timing != other.timing) {
    throw Error(other_name, fmt::format("different events: this has {}, and {} has {}", other.event,
                                        first_name, first.event));
  }
  const bool units_agree =
      first.unit == other.unit || first.unit == "count" || other.unit == "count";
  if (first.formula && other.formula
          ? could_be_same_formula(*first.formula, *other.formula) && units_agree
          : first.formula == other.formula) {
    return;
  }
  throw Error(other_name, fmt::format("different weights: this {}, and {} {}", weighing(other),
                                      first_name, weighing(first)));
}

}  // namespace jitinject::profile
