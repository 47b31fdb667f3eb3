#include "profile/profile.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace jitinject::profile {

std::vector<std::string> warnings_of(const Description& description) {
  std::vector<std::string> warnings = description.warnings;
  if (description.other_events.empty()) return warnings;
  warnings.insert(
      warnings.begin(),
      fmt::format("this profile is of {} alone. `top` and `export` take another with --event: {}",
                  description.measure.event, fmt::join(description.other_events, ", ")));
  return warnings;
}

}  // namespace jitinject::profile
