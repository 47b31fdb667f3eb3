#include "profile/profile.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/text.h"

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

std::optional<std::string> doubt_about_callers(const Description& description) {
  for (const advice::Report& report : description.reports) {
    const auto found =
        std::ranges::find(report.findings, "callers-missing", &advice::Finding::code);
    if (found != report.findings.end()) return printable(found->message + ". " + found->remedy);
  }
  return std::nullopt;
}

}  // namespace jitinject::profile
