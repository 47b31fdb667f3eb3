
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/text.h"
#include "report/report.h"

namespace jitinject::report {
namespace {

using stacks::Formula;

using stacks::Omissions;

std::vector<std::string> weight_faults(const Omissions& omissions) {
  constexpr std::array<std::string_view, Formula::kFaultCount> kFaults{
      "", "is negative", "overflows", "divides by zero", "needs a field that is cut off"};
  std::vector<std::string> faults;
  for (size_t fault = 1; fault < kFaults.size(); ++fault) {
    if (const u64 count = omissions.unweighable[fault])
      faults.push_back(fmt::format("--weight {} for {}", kFaults[fault], counted(count, "sample")));
  }
  return faults;
}

std::vector<std::string> wait_faults(const stacks::WaitLosses& lost) {
  std::vector<std::string> faults;
  if (lost.clipped)
    faults.push_back(
        fmt::format("{} cut short where records were lost. Record with a larger buffer",
                    counted(lost.clipped, "wait")));
  // Threads that switch as the recording begins or ends cause a few of these.
  if (lost.endless * 100 > lost.waits)
    faults.push_back(
        fmt::format("{} left out, because the recording does not have the thread's return",
                    counted(lost.endless, "wait")));
  if (lost.unsampled * 20 > lost.waits)
    faults.push_back(
        fmt::format("{} left out for lack of a sample. Record every switch, with `-e "
                    "context-switches/period=1/`",
                    counted(lost.unsampled, "wait")));
  return faults;
}

}  // namespace

std::string why_nothing_is_left(const stacks::Collected& collected) {
  const auto& [profile, event, times, omissions, lost] = collected;
  if (omissions.samples == 0 && profile.has_waits)
    return "no thread waited for a time that the recording shows";
  if (omissions.samples == 0) {
    return fmt::format("{} has no samples; these have: {}", event.name,
                       fmt::join(event.others, ", "));
  }
  constexpr std::array<std::string_view, Omissions::kFilterCount> kFlags{"--time", "--pid", "--tid",
                                                                         "--comm", "--focus"};
  std::vector<std::string> reasons;
  for (size_t filter = 0; filter < kFlags.size(); ++filter) {
    if (omissions.filtered[filter] == 0) continue;
    reasons.push_back(
        fmt::format("{} leaves out {}", kFlags[filter], grouped(omissions.filtered[filter])));
    if (filter == Omissions::kTime && !times.empty())
      reasons.back() +=
          fmt::format(" (they run from {} to {})", seconds(times.begin), seconds(times.end - 1));
  }
  std::ranges::move(weight_faults(omissions), std::back_inserter(reasons));
  return fmt::format("no sample matches: of {} of {}, {}", counted(omissions.samples, "sample"),
                     event.name, fmt::join(reasons, ", and "));
}

std::vector<std::string> warnings_for(const stacks::Collected& collected, bool event_was_named) {
  const auto& [profile, event, times, omissions, lost] = collected;
  std::vector<std::string> warnings;
  if (!event_was_named && !event.others.empty()) {
    warnings.push_back(
        fmt::format("this profile is of {} alone. `top` and `export` take another with --event: {}",
                    event.name, fmt::join(event.others, ", ")));
  }
  for (const std::string& fault : weight_faults(omissions))
    warnings.push_back(fault + ", left out of the profile");
  if (!profile.formula && stacks::counts_waits(event.name)) {
    warnings.push_back(
        fmt::format("these are counts of {}, and counts are not time. --off-cpu weighs each by how "
                    "long its thread waited",
                    event.name));
  }
  std::ranges::move(wait_faults(lost), std::back_inserter(warnings));
  return warnings;
}

}  // namespace jitinject::report
