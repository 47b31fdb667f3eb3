#include <fmt/format.h>

#include "base/text.h"
#include "export_formats.h"
#include "messages.h"
#include "profile/renaming.h"
#include "profile_flags.h"
#include "values.h"

namespace jitinject::cli {
namespace {

using exporters::Format;

class ExportCommand final : public Command {
 public:
  ExportCommand()
      : Command("export", {"export [INPUT...] -o FILE [OPTION...]"},
                "Writes the stacks of recordings as a flame graph (.html), for pprof (.pb.gz, "
                ".pprof), for Sysprof (.syscap), or folded (.folded).") {
    flags_.add_input_flag(*this);
    add_value("-o,--output", "FILE", "The profile; - is standard output.", output_);
    add_value("--format", "NAME",
              "pprof, folded, html or syscap. The default follows the output's extension.",
              [this](Text name) { format_ = &format_named(name); });
    add_verbose_flag();
    flags_.add_selection_flags(*this);
    add_frame_flags(flags_.options);
    flags_.add_name_flags(*this);
    add_common_flags();
  }

  void accept(const Arguments& operands) override {
    flags_.accept_inputs(operands);
    if (output_.empty()) throw UsageError("name the output with -o, such as -o profile.html");
    if (!format_) format_ = format_by_extension(output_);
    if (!format_) {
      throw UsageError(
          fmt::format("cannot tell the format of '{}': end it in .pb.gz, .pprof, .folded, .html or "
                      ".syscap, or give --format",
                      output_));
    }
    prepare_for(*format_, flags_.options);
    if (mark_kinds_ && !format_->takes_kind_marks)
      throw UsageError("--mark-kinds is for folded stacks");
  }

  ExitCode run(Passes& passes) override {
    io::Outputs outputs;
    flags_.report_flags.add_report(outputs);
    io::Output& output = outputs.add(output_, {"the profile", format_->is_binary});
    profile::Profile profile = flags_.collect(flags_.options.inputs, false, passes).profile;
    passes.begin("write");
    if (merge_tiers_) profile::merge_tiers(profile);
    if (mark_kinds_) profile::mark_kinds(profile);
    format_->write(profile, output.file());
    flags_.report_flags.write_report(flags_.report(), nullptr);
    outputs.publish();

    flags_.print_warnings();
    if (const std::string caveat = format_->caveat ? format_->caveat(profile) : ""; !caveat.empty())
      warn(caveat);
    if (verbose || is_interactive()) summarise(profile, flags_.report());
    return flags_.report_flags.judge(flags_.report());
  }

 private:
  void add_frame_flags(stacks::Options& options) {
    add_flag("--lines", options.native_lines,
             "Add source lines and inlined frames to native code.");
    add_flag("--merge-tiers", merge_tiers_,
             "Name each JIT function as `top` does, whatever its tier.");
    add_flag("--mark-kinds", mark_kinds_,
             "In folded stacks, end JIT frames in _[j] and the kernel's in _[k].");
    add_flag(
        "--mark-cut", options.mark_cut,
        "Give stacks that lack their outer frames the root [cut], as a flame graph always does.");
    add_value("--label", "FIELD", "Keep samples apart by this tracepoint field. Repeatable.",
              [&](Text field) {
                if (!std::ranges::count(options.labels, field)) options.labels.push_back(field);
              });
  }

  void summarise(const profile::Profile& profile, const report::Report& result) const {
    say(summary_of(result.total));
    say(fmt::format("wrote {} of {} to {}", counted(profile.total.samples, "sample"), profile.event,
                    output_ == "-" ? "standard output" : output_));
    if (output_ != "-" && !format_->viewer.empty())
      say(fmt::format("next: {} {}", format_->viewer, shell_word(output_)));
  }

  ProfileFlags flags_;
  std::string output_;
  const Format* format_ = nullptr;
  bool merge_tiers_ = false;
  bool mark_kinds_ = false;
};

}  // namespace

std::unique_ptr<Command> make_export_command() { return std::make_unique<ExportCommand>(); }

}  // namespace jitinject::cli
