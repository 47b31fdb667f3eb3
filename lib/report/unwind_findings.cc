#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/text.h"
#include "report/findings.h"

namespace jitinject::report {
namespace {

using unwind::Statistics;
using unwind::Stop;

u64 sum_of(const Statistics::CountsByFile& counts) {
  u64 sum = 0;
  for (const auto& [path, count] : counts) sum += count;
  return sum;
}

std::string larger_stack(u32 size) {
  constexpr u32 kLargest = 65528;
  if (size >= kLargest) {
    return "No dump can be larger. Build with -fno-omit-frame-pointer, and record with `-g`.";
  }
  return fmt::format(
      "Record with `--call-graph dwarf,{}`, and a lower frequency (`-F`) if the file "
      "grows too large.",
      std::min(kLargest, 4 * std::max(size, 2048U)));
}

}  // namespace

std::string worst_of(const Statistics::CountsByFile& counts) {
  constexpr size_t kMostShown = 3;
  std::vector<std::pair<std::string, u64>> sorted(counts.begin(), counts.end());
  std::ranges::stable_sort(sorted, std::greater{}, &std::pair<std::string, u64>::second);
  std::vector<std::string> names;
  for (const auto& [path, count] : std::span(sorted).first(std::min(sorted.size(), kMostShown)))
    names.push_back(path.empty() ? "JIT code" : path);
  if (sorted.size() > kMostShown) names.push_back(grouped(sorted.size() - kMostShown) + " more");
  return fmt::format("{}", fmt::join(names, ", "));
}

std::vector<Finding> unwind_findings(const Statistics& walks) {
  std::vector<Finding> findings;
  // A few stacks of any recording are cut, so it takes a share to make a warning.
  const auto add = [&](std::string_view code, u64 count, u64 warning_percent,
                       const std::string& cause, std::string remedy) {
    if (count == 0) return;
    findings.push_back({code, 100 * count >= warning_percent * walks.total(),
                        fmt::format("{} of {} stopped early: {}", grouped(count),
                                    counted(walks.total(), "stack"), cause),
                        std::move(remedy)});
  };
  add("dump-too-short", walks.count(Stop::kStackTooShort), 10,
      fmt::format("the stack is deeper than its dump of {} bytes", grouped(walks.stack_size)),
      larger_stack(walks.stack_size));
  add("file-missing", sum_of(walks.missing), 1, "cannot find " + worst_of(walks.missing),
      std::string(kBringFiles));
  add("file-of-other-build", sum_of(walks.other_build), 1,
      "found only another build of " + worst_of(walks.other_build), std::string(kBringFiles));
  add("no-unwind-data", walks.count(Stop::kNoUnwindData), 10,
      "neither unwind data nor a frame pointer in " + worst_of(walks.without_data),
      "Install the debug files, or build with -fasynchronous-unwind-tables. A JIT must write "
      "unwind "
      "records or keep frame pointers (JVM: -XX:+PreserveFramePointer).");
  add("stack-of-32-bit-process", walks.count(Stop::kUnsupported), 0,
      "stacks of 32-bit processes cannot be unwound",
      "Inject without --unwind, and perf will unwind them.");
  return findings;
}

}  // namespace jitinject::report
