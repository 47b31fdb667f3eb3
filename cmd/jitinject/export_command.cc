#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/text.h"
#include "exporters/formats.h"
#include "messages.h"
#include "report/report.h"
#include "shared_flags.h"
#include "values.h"

namespace jitinject::cli {
namespace {

using exporters::Format;
using exporters::kFormats;

const Format& format_named(const std::string& name) {
  const auto* format = std::ranges::find(kFormats, lower_case(name), &Format::name);
  if (format == kFormats.end()) throw UsageError("expected pprof, folded, html or syscap");
  return *format;
}

const Format& format_for(const std::string& path) {
  const std::string lower = lower_case(path);
  for (const Format& format : kFormats) {
    for (const std::string_view extension : format.extensions) {
      if (!extension.empty() && lower.ends_with(extension)) return format;
    }
  }
  throw UsageError(
      fmt::format("cannot tell the format of '{}': end it in .pb.gz, .pprof, .folded, .html or "
                  ".syscap, or give "
                  "--format",
                  path));
}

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

class ExportCommand final : public Command {
 public:
  ExportCommand()
      : Command("export", {"export [INPUT...] -o FILE [OPTION...]"},
                "Writes the stacks of recordings as a flame graph (.html), for pprof (.pb.gz, "
                ".pprof), for Sysprof (.syscap), or folded (.folded).") {
    add_value("-i,--input", "FILE",
              "A recording; - is standard input. The default is perf.data. Repeatable.",
              [this](Text path) { options_.inputs.push_back(path); });
    add_value("-o,--output", "FILE", "The profile; - is standard output.", output_);
    add_value("--format", "NAME",
              "pprof, folded, html or syscap. The default follows the output's extension.",
              [this](Text name) { format_ = &format_named(name); });
    add_flag("--lines", options_.native_lines,
             "Add source lines and inlined frames to native code.");
    add_kallsyms_flag(*this, options_.kallsyms);
    add_verbose_flag();
    add_selection_flags(options_.selection);
    add_shaping_flags();
    add_source_flags(*this, options_.session);
    add_native_flags(*this, options_.session.dsos);
    report_flags_.add_to(*this);
    add_common_flags();
  }

  void accept(const Arguments& operands) override {
    std::vector<std::string>& inputs = options_.inputs;
    inputs.insert(inputs.end(), operands.begin(), operands.end());
    if (inputs.empty()) inputs.emplace_back("perf.data");
    require_distinct(inputs);
    if (output_.empty()) throw UsageError("name the output with -o, such as -o profile.html");
    if (!format_) format_ = &format_for(output_);
    if (!options_.unit.empty() && !options_.weight) throw UsageError("--unit needs --weight");
    if (format_->has_timeline && options_.weight)
      throw UsageError("Sysprof counts samples, and cannot show --weight");
    options_.keep_timeline = format_->has_timeline;
    options_.mark_cut |= format_->name == "html";
  }

  ExitCode run(Passes& passes) override {
    io::Outputs outputs;
    report_flags_.add_report(outputs);
    io::Output& output = outputs.add(output_, {"the profile", format_->is_binary});
    report::Report result;
    const stacks::Collected collected = stacks::collect(
        options_,
        [&](const session::Session& session, const stacks::Examined& examined) {
          if (result.input.empty()) result.input = session.recording().input().name;
          result += report::make_report(session, examined.coverage, &examined.gaps);
        },
        passes);
    if (collected.profile.total.samples == 0) {
      throw Error(fmt::format("{}", fmt::join(options_.inputs, ", ")),
                  report::why_nothing_is_left(collected));
    }
    passes.begin("write");
    format_->write(collected.profile, output.file());
    report_flags_.write_report(result, nullptr);
    outputs.publish();

    warn_about(result);
    std::ranges::for_each(report::warnings_for(collected, !options_.selection.event.empty()), warn);
    if (const std::string caveat = format_->caveat ? format_->caveat(collected.profile) : "";
        !caveat.empty())
      warn(caveat);
    if (verbose || is_interactive()) summarise(collected.profile, result);
    return report_flags_.judge(result);
  }

 private:
  void add_selection_flags(stacks::Selection& selection) {
    add_value("-e,--event", "NAME", "The event to show. The default is the first that has samples.",
              selection.event);
    add_value("--time", "RANGE",
              "Only these times, as for perf: START,STOP in seconds, 10%/2 or 0%-10%.",
              parse_into(selection.time));
    add_value("--pid", "PID,...", "Only these processes.", add_ids_to(selection.pids));
    add_value("--tid", "TID,...", "Only these threads.", add_ids_to(selection.tids));
    add_value("--comm", "NAME,...", "Only threads with these names.", [&](Text list) {
      selection.thread_names.insert(list);  // One name can have commas.
      for (const std::string_view name : split(list, ",")) selection.thread_names.emplace(name);
    });
    add_value("--focus", "REGEX", "Only stacks through a function whose name has a match.",
              parse_into(selection.focus));
  }

  void add_shaping_flags() {
    add_value(
        "--weight", "EXPR",
        "Weigh each sample by tracepoint fields, period and integers, with + - * / and brackets.",
        parse_into(options_.weight));
    add_value("--unit", "NAME", "The unit of --weight, such as bytes.", options_.unit);
    add_value("--label", "FIELD", "Keep samples apart by this tracepoint field. Repeatable.",
              [this](Text field) {
                if (!std::ranges::count(options_.labels, field)) options_.labels.push_back(field);
              });
    add_value("--drop-leaf", "N", "Leave out the N innermost frames of each stack.",
              [this](Text number) { options_.drop_leaf = parse_count(number, 0, UINT32_MAX); });
    add_flag("--drop-unnamed", options_.drop_unnamed, "Leave out frames that have no name.");
    add_flag(
        "--mark-cut", options_.mark_cut,
        "Give stacks that lack their outer frames the root [cut], as a flame graph always does.");
  }

  void summarise(const profile::Profile& profile, const report::Report& result) const {
    say(summary_of(result.total));
    say(fmt::format("wrote {} of {} to {}", counted(profile.total.samples, "sample"), profile.event,
                    output_ == "-" ? "standard output" : output_));
    if (output_ != "-" && !format_->viewer.empty())
      say(fmt::format("next: {} {}", format_->viewer, shell_word(output_)));
  }

  stacks::Options options_;
  ReportFlags report_flags_;
  std::string output_;
  const Format* format_ = nullptr;
};

}  // namespace

std::unique_ptr<Command> make_export_command() { return std::make_unique<ExportCommand>(); }

}  // namespace jitinject::cli
