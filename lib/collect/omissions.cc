#include "collect/omissions.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/text.h"
#include "perfdata/event_descriptions.h"

namespace jitinject::collect {
namespace {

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

std::vector<std::string> wait_faults(const WaitLosses& lost) {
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

std::string why_nothing_is_left(const Omissions& omissions, const profile::Measure& measure,
                                const std::vector<std::string>& other_events, Range times) {
  if (omissions.samples == 0 && measure.has_waits())
    return "no thread waited for a time that the recording shows";
  if (omissions.samples == 0) {
    return fmt::format("{} has no samples; these have: {}", measure.event,
                       fmt::join(other_events, ", "));
  }
  std::vector<std::string> reasons;
  for (size_t filter = 0; filter < profile::kFilterFlags.size(); ++filter) {
    const u64 count = omissions.filtered.samples[filter];
    if (count == 0) continue;
    reasons.push_back(
        fmt::format("{} leaves out {}", profile::kFilterFlags[filter], grouped(count)));
    if (static_cast<profile::Filter>(filter) == profile::Filter::kTime && !times.empty())
      reasons.back() +=
          fmt::format(" (they run from {} to {})", seconds(times.begin), seconds(times.end - 1));
  }
  std::ranges::move(weight_faults(omissions), std::back_inserter(reasons));
  return fmt::format("no sample matches: of {} of {}, {}", counted(omissions.samples, "sample"),
                     measure.event, fmt::join(reasons, ", and "));
}

std::vector<std::string> warnings_for(const Omissions& omissions, const profile::Measure& measure) {
  std::vector<std::string> warnings;
  for (const std::string& fault : weight_faults(omissions))
    warnings.push_back(fault + ", left out of the profile");
  const bool is_time = measure.is_by_period && measure.period_is_time;
  if (!measure.has_own_weights() && !is_time && perfdata::counts_waits(measure.event)) {
    warnings.push_back(
        fmt::format("these are counts of {}, and counts are not time. --off-cpu weighs each by how "
                    "long its thread waited",
                    measure.event));
  }
  std::ranges::move(wait_faults(omissions.waits), std::back_inserter(warnings));
  return warnings;
}

}  // namespace jitinject::collect
