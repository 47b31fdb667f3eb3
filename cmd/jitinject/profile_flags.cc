#include "profile_flags.h"

#include "base/text.h"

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

auto add_pattern_to(std::vector<profile::Pattern>& patterns) {
  return [&patterns](Text text) {
    std::optional<profile::Pattern> pattern;
    parse_into(pattern)(text);
    if (pattern) patterns.push_back(*pattern);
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
  command.add_value(
      "-i,--input", "FILE",
      "A recording or a pprof export; - is standard input. The default is perf.data. Repeatable.",
      [this](Text path) { inputs.push_back(path); });
}

void ProfileFlags::add_selection_flags(Command& command) {
  profile::Selection& selection = options.selection;
  command.add_value("-e,--event", "NAME",
                    "The event to show. The default is the first that has samples.", options.event);
  command.add_value("--time", "RANGE",
                    "Only these times, as for perf: START,STOP in seconds, 10%/2 or 0%-10%.",
                    parse_into(options.time));
  command.add_value("--pid", "PID,...", "Only these processes.", add_ids_to(selection.pids));
  command.add_value("--tid", "TID,...", "Only these threads.", add_ids_to(selection.tids));
  command.add_value("--comm", "NAME,...", "Only threads with these names.", [&](Text list) {
    std::vector<std::string_view> names = split(list, ",");
    names.emplace_back(list);  // One name can have commas.
    // A recording has a name as it was, and a profile has it escaped.
    for (const std::string_view name : names)
      selection.thread_names.insert({std::string(name), printable(name)});
  });
  command.add_value("--focus", "REGEX", "Only stacks through a function whose name has a match.",
                    parse_into(selection.focus));
  command.add_value(
      "--ignore", "REGEX",
      "Leave out stacks through a function whose name or file has a match. Repeatable.",
      add_pattern_to(selection.ignore));
  command.add_value("--hide", "REGEX",
                    "Leave out the frames of functions whose name or file has a match. Repeatable.",
                    add_pattern_to(selection.hide));
  command.add_value(
      "--weight", "EXPR",
      "Weigh each sample by tracepoint fields, period and integers, with + - * / and brackets.",
      parse_into(options.weight));
  add_timing_flags(command);
  command.add_value("--unit", "NAME", "The unit of --weight, such as bytes.", options.unit);
  command.add_value("--drop-leaf", "N", "Leave out the N innermost frames of each stack.",
                    [&](Text number) { selection.drop_leaf = parse_count(number, 0, UINT32_MAX); });
  command.add_flag("--drop-unnamed", selection.drop_unnamed, "Leave out frames that have no name.");
  command.add_flag("--drop-native", selection.drop_native, "Leave out all but JIT frames.");
}

void ProfileFlags::add_charge_flags(Command& command) {
  profile::Charging& charging = options.charging;
  command.add_value("--charge", "program|leaf",
                    "Charge each sample to the innermost function of the program, which is the "
                    "default, or to the function that was running.",
                    [&](Text given) {
                      charging.is_by_leaf = lower_case(given) == "leaf";
                      if (!charging.is_by_leaf && lower_case(given) != "program")
                        throw UsageError("expected program or leaf");
                    });
  command.add_value("--program", "REGEX",
                    "Functions whose name or file has a match are the program's. Repeatable.",
                    add_pattern_to(charging.program));
  command.add_value("--library", "REGEX",
                    "Functions whose name or file has a match are libraries, unless --program has "
                    "one too. Repeatable.",
                    add_pattern_to(charging.library));
}

void ProfileFlags::add_timing_flags(Command& command) {
  CLI::Option* off_cpu = command.add_flag_callback(
      "--off-cpu", [this] { options.timing = profile::Timing::kOffCpu; },
      "Measure the time that threads wait, blocked or preempted.");
  command
      .add_flag_callback(
          "--wall", [this] { options.timing = profile::Timing::kWall; },
          "Measure the time that threads wait, and the time that they run.")
      ->excludes(off_cpu);
}

void ProfileFlags::add_name_flags(Command& command) {
  add_source_flags(command, options.session);
  add_native_flags(command, options.session.dsos);
  add_kallsyms_flag(command, options.kallsyms.named_by_user);
  report_flags.add_to(command);
}

void ProfileFlags::accept_inputs(const Arguments& operands) {
  inputs.insert(inputs.end(), operands.begin(), operands.end());
  if (inputs.empty()) inputs.emplace_back("perf.data");
  require_distinct(inputs);
  require_sense();
}

void ProfileFlags::require_sense() const {
  if (options.weight && options.timing != profile::Timing::kSamples)
    throw UsageError("--off-cpu and --wall weigh by time, so there can be no --weight");
  if (!options.unit.empty() && !options.weight) throw UsageError("--unit needs --weight");
}

}  // namespace jitinject::cli
