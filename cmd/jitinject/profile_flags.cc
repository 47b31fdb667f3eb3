#include "profile_flags.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "analysis/inputs.h"
#include "base/text.h"
#include "messages.h"

namespace jitinject::cli {
namespace {

// For a value whose constructor parses it.
template <class Value>
auto parse_into(std::optional<Value>& target) {
  return [&target](Text text) {
    try {
      target.emplace(text);
    } catch (const std::invalid_argument& error) {
      throw UsageError(error.what());
    }
  };
}

auto add_ids_to(std::set<u32>& ids) {
  return [&ids](Text list) {
    if (split(list, ",").empty()) throw UsageError("expected a number");
    for (const std::string_view id : split(list, ","))
      ids.insert(parse_count(std::string(id), 0, UINT32_MAX));
  };
}

}  // namespace

void ProfileFlags::add_input_flag(Command& command) {
  command.add_value("-i,--input", "FILE",
                    "A recording; - is standard input. The default is perf.data. Repeatable.",
                    [this](Text path) { options.inputs.push_back(path); });
}

void ProfileFlags::add_selection_flags(Command& command) {
  stacks::Selection& selection = options.selection;
  command.add_value("-e,--event", "NAME",
                    "The event to show. The default is the first that has samples.",
                    selection.event);
  command.add_value("--time", "RANGE",
                    "Only these times, as for perf: START,STOP in seconds, 10%/2 or 0%-10%.",
                    parse_into(selection.time));
  command.add_value("--pid", "PID,...", "Only these processes.", add_ids_to(selection.pids));
  command.add_value("--tid", "TID,...", "Only these threads.", add_ids_to(selection.tids));
  command.add_value("--comm", "NAME,...", "Only threads with these names.", [&](Text list) {
    selection.thread_names.insert(list);  // One name can have commas.
    for (const std::string_view name : split(list, ",")) selection.thread_names.emplace(name);
  });
  command.add_value("--focus", "REGEX", "Only stacks through a function whose name has a match.",
                    parse_into(selection.focus));
  command.add_value(
      "--weight", "EXPR",
      "Weigh each sample by tracepoint fields, period and integers, with + - * / and brackets.",
      parse_into(options.weight));
  add_timing_flags(command);
  command.add_value("--unit", "NAME", "The unit of --weight, such as bytes.", options.unit);
  command.add_value(
      "--drop-leaf", "N", "Leave out the N innermost frames of each stack.",
      [this](Text number) { options.drop_leaf = parse_count(number, 0, UINT32_MAX); });
  command.add_flag("--drop-unnamed", options.drop_unnamed, "Leave out frames that have no name.");
  command.add_flag(
      "--drop-native", options.drop_native,
      "Leave out all but JIT frames, so that a function's self time includes its runtime's work.");
}

void ProfileFlags::add_timing_flags(Command& command) {
  CLI::Option* off_cpu = command.add_flag_callback(
      "--off-cpu", [this] { options.timing = stacks::Timing::kOffCpu; },
      "Measure the time that threads wait, blocked or preempted.");
  command
      .add_flag_callback(
          "--wall", [this] { options.timing = stacks::Timing::kWall; },
          "Measure the time that threads wait, and the time that they run.")
      ->excludes(off_cpu);
}

void ProfileFlags::add_name_flags(Command& command) {
  add_source_flags(command, options.session);
  add_native_flags(command, options.session.dsos);
  add_kallsyms_flag(command, options.kallsyms);
  report_flags.add_to(command);
}

void ProfileFlags::accept_inputs(const Arguments& operands) {
  Arguments& inputs = options.inputs;
  inputs.insert(inputs.end(), operands.begin(), operands.end());
  if (inputs.empty()) inputs.emplace_back("perf.data");
  require_distinct(inputs);
  require_sense();
}

void ProfileFlags::require_sense() const {
  if (options.weight && options.timing != stacks::Timing::kSamples)
    throw UsageError("--off-cpu and --wall weigh by time, so there can be no --weight");
  if (!options.unit.empty() && !options.weight) throw UsageError("--unit needs --weight");
}

void ProfileFlags::add_to_report(const session::Session& session,
                                 const stacks::Examined& examined) {
  if (report_.input.empty()) report_.input = session.recording().input().name;
  report_ += report::make_report(session, examined.coverage, &examined.gaps);
}

void ProfileFlags::add_warnings(stacks::Collected& collected) {
  for (std::string& warning : report::warnings_for(collected, !options.selection.event.empty())) {
    collected.profile.warnings.push_back(printable(warning));
    if (!std::ranges::count(warnings_, warning)) warnings_.push_back(std::move(warning));
  }
  for (const report::Finding* finding : report_.all_findings()) {
    if (finding->is_warning && collected.profile.warnings.size() < kMostWarningsShown)
      collected.profile.warnings.push_back(printable(finding->message + ". " + finding->remedy));
  }
}

stacks::Collected ProfileFlags::collect(const Arguments& inputs, bool takes_exports,
                                        Passes& passes) {
  stacks::Options these = options;
  these.inputs = inputs;
  stacks::Collected collected = (takes_exports ? analysis::read_inputs : stacks::collect)(
      these, std::bind_front(&ProfileFlags::add_to_report, this), passes);
  if (collected.profile.total.samples == 0)
    throw Error(fmt::format("{}", fmt::join(inputs, ", ")), report::why_nothing_is_left(collected));
  add_warnings(collected);
  return collected;
}

stacks::Collected ProfileFlags::collect(session::Session& session,
                                        const session::Coverage& coverage, Passes& passes) {
  const std::vector<u64>& samples = session.recording().scan().samples_by_event;
  if (std::ranges::all_of(samples, std::logical_not{})) {
    add_to_report(session, {coverage});
    return {};
  }
  const auto with_walks = [&](const session::Session& /*the same*/, stacks::Examined examined) {
    if (coverage.unwinding) examined.coverage.unwinding = coverage.unwinding;
    add_to_report(session, examined);
  };
  try {
    stacks::Collected collected = stacks::collect_from(session, options, with_walks, passes);
    add_warnings(collected);
    return collected;
  } catch (const Error&) {
    if (report_.input.empty()) add_to_report(session, {coverage});
    throw;
  }
}

void ProfileFlags::print_warnings() const {
  warn_about(report_);
  std::ranges::for_each(warnings_, warn);
}

}  // namespace jitinject::cli
