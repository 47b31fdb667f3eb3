#include <fmt/format.h>

#include <set>

#include "advice/findings.h"
#include "base/text.h"
#include "perfdata/event_descriptions.h"

namespace jitinject::advice {
namespace {

using runtimes::Runtime;
using unwind::Stop;

// " of EVENT", if there are several.
std::string of_event(const Evidence& evidence, size_t event) {
  return evidence.event_names.size() > 1 ? " of " + evidence.event_names[event] : "";
}

std::string larger_stack(u32 size) {
  constexpr u32 kLargest = 65528;
  if (size >= kLargest) {
    return "No dump can be larger. Build with -fno-omit-frame-pointer, and record with `-g`.";
  }
  return fmt::format(
      "Record with `--call-graph dwarf,{}`, and a lower frequency (`-F`) if the file grows too "
      "large.",
      std::min(kLargest, 4 * std::max(size, 2048U)));
}

// What there is to say about the callers of a runtime's own code, or nothing.
std::string on_callers_in(const Runtime* runtime, const Evidence& evidence) {
  if (!runtime) return "";
  if (runtime->callers == Runtime::kNoMeans)
    return fmt::format(
        "Code that {} compiles has no chain of frame pointers and no unwind data, so no way of "
        "recording finds "
        "its callers.",
        runtime->name);
  if (runtime->frame_pointer_flag.empty() || evidence.command_has(runtime->frame_pointer_flag))
    return "";
  return fmt::format("For {}, add {}.", runtime->name, runtime->frame_pointer_flag);
}

std::string for_unwind_data(const unwind::Statistics& walks, const Evidence& evidence,
                            std::span<const Runtime* const> runtimes) {
  const auto& without_data = walks.without_data;
  const bool has_jit_code = without_data.contains("");
  std::set<std::string> sentences;
  if (has_jit_code) {
    for (const Runtime* runtime : runtimes) sentences.insert(on_callers_in(runtime, evidence));
    sentences.erase("");
    if (sentences.empty())
      sentences.emplace("The JIT must write unwind records, or keep frame pointers.");
  }
  if (without_data.size() > size_t{has_jit_code})
    sentences.emplace("Install the debug files, or build with -fasynchronous-unwind-tables.");
  std::string remedy;
  for (const std::string& sentence : sentences) remedy += (remedy.empty() ? "" : " ") + sentence;
  return remedy;
}

void add_unwinding(const unwind::Statistics& walks, const Evidence& evidence,
                   std::span<const Runtime* const> runtimes, std::vector<Finding>& findings) {
  // A few stacks of any recording are cut, so it takes a share to make a warning.
  const auto add = [&](std::string_view code, Stop stop, u64 warning_percent,
                       const std::string& cause, std::string remedy) {
    const u64 count = walks.count(stop);
    if (count == 0) return;
    findings.push_back({code, 100 * count >= warning_percent * walks.total(),
                        fmt::format("{} of {} stopped early: {}", grouped(count),
                                    counted(walks.total(), "stack"), cause),
                        std::move(remedy)});
  };
  add("dump-too-short", Stop::kStackTooShort, 10,
      fmt::format("the stack is deeper than its dump of {} bytes", grouped(walks.stack_size)),
      larger_stack(walks.stack_size));
  add("no-unwind-data", Stop::kNoUnwindData, 10,
      "neither unwind data nor a frame pointer in " + worst_of(walks.without_data),
      for_unwind_data(walks, evidence, runtimes));
  add("stack-of-32-bit-process", Stop::kUnsupported, 0,
      "stacks of 32-bit processes cannot be unwound",
      evidence.is_by_record
          ? "Record with `--keep-raw DIR`, and perf will unwind those in DIR/perf.data."
          : "Inject without --unwind, and perf will unwind them.");
}

void add_depth_limits(const Evidence& evidence, std::vector<Finding>& findings) {
  const auto& layouts = evidence.recording.decoder().layouts();
  for (size_t event = 0; event < evidence.total.chains.size(); ++event) {
    const model::ChainTally& chains = evidence.total.chains[event];
    const perf_event_attr& attr = layouts[event].attr;
    const bool is_limit = attr.sample_max_stack || chains.deepest == evidence.total.deepest_chain();
    if (!is_limit || !perfdata::may_be_depth_limit(attr, chains.deepest) ||
        !is_noticeable(chains.at_deepest, chains.count))
      continue;
    const std::string raise = fmt::format("`sysctl kernel.perf_event_max_stack={}`",
                                          std::max<u64>(1024, 4 * chains.deepest));
    findings.push_back(
        {"stacks-too-deep", 10 * chains.at_deepest >= chains.count,
         fmt::format("{} of the stacks{} lack their outer frames: the kernel stopped at {}",
                     percent(chains.at_deepest, chains.count), of_event(evidence, event),
                     counted(chains.deepest, "frame")),
         attr.sample_max_stack && attr.sample_max_stack < PERF_MAX_STACK_DEPTH
             ? "Record with plain `-g`, which sets no depth of its own."
             : "Raise its limit before recording: " + raise + "."});
  }
}

}  // namespace

std::vector<Finding> cut_stack_findings(const Evidence& evidence,
                                        std::span<const Runtime* const> runtimes) {
  std::vector<Finding> findings;
  add_depth_limits(evidence, findings);
  if (const auto& walks = evidence.coverage.unwinding)
    add_unwinding(*walks, evidence, runtimes, findings);
  if (evidence.coverage.cannot_unwind) {
    findings.push_back(
        {"machine-not-unwound", true,
         "only stacks of x86-64 and AArch64 can be unwound, so callers in user space are missing",
         "Inject without --unwind, and perf will unwind them. Or build with "
         "-fno-omit-frame-pointer, and record with `-g`."});
  }
  return findings;
}

std::vector<Finding> frame_pointer_findings(const Evidence& evidence, const model::Tally& tally,
                                            const Runtime* runtime, const std::string& who) {
  std::vector<Finding> findings;
  for (size_t event = 0; event < tally.chains.size(); ++event) {
    const model::ChainTally& chains = tally.chains[event];
    if (evidence.recording.decoder().layouts()[event].has_user_stacks()) continue;
    // An interpreter's stacks are never short, though their first few frames may be sound.
    const bool are_shallow = runtime && runtime->callers == Runtime::kUserStacks &&
                             10 * chains.shallow >= chains.count && chains.shallow > chains.broken;
    const u64 stopped = are_shallow ? chains.shallow : chains.broken;
    if (!is_noticeable(stopped, evidence.total.chains[event].count)) continue;

    std::string remedy = on_callers_in(runtime, evidence);
    if (remedy.empty()) {
      remedy =
          "Record with `--call-graph dwarf`, or build the program and its libraries with "
          "-fno-omit-frame-pointer.";
    } else {
      remedy += " For native code, record with `--call-graph dwarf`.";
    }
    findings.push_back(
        // Waits without callers say nothing at all.
        {"stacks-stop-early",
         perfdata::counts_waits(evidence.event_names[event]) && 4 * stopped >= chains.count,
         fmt::format("{} of the stacks{} in {} stop {}, for want of frame pointers",
                     percent(stopped, chains.count), of_event(evidence, event), who,
                     are_shallow ? "within " + counted(model::ChainTally::kFewFrames, "frame")
                                 : "after one frame"),
         remedy});
  }
  return findings;
}

}  // namespace jitinject::advice
