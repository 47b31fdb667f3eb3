#include <fmt/format.h>

#include "base/text.h"
#include "collect/load.h"
#include "collect/source_files.h"
#include "drivers.h"
#include "messages.h"
#include "profile_flags.h"
#include "values.h"

namespace jitinject::cli {
namespace {

class ExportCommand final : public Command {
 public:
  ExportCommand()
      : Command("export", {"export [INPUT...] -o FILE [OPTION...]"},
                "Writes the stacks of recordings or pprof exports as a flame graph (.html), for "
                "pprof (.pb.gz, "
                ".pprof), for Sysprof (.syscap), or folded (.folded).") {
    flags_.add_input_flag(*this);
    add_value("-o,--output", "FILE", "The profile; - is standard output.", request_.path);
    add_value("--format", "NAME",
              "pprof, folded, html or syscap. The default follows the output's extension.",
              [this](Text name) { request_.format = &format_named(name); });
    add_verbose_flag();
    flags_.add_charge_flags(*this);
    flags_.add_selection_flags(*this);
    add_frame_flags(flags_.options);
    flags_.add_name_flags(*this);
    add_common_flags();
  }

  void accept(const Arguments& operands) override {
    flags_.accept_inputs(operands);
    if (request_.path.empty()) throw UsageError("name the output with -o, such as -o profile.html");
    if (!request_.format) request_.format = format_by_extension(request_.path);
    if (!request_.format) {
      throw UsageError(
          fmt::format("cannot tell the format of '{}': end it in .pb.gz, .pprof, .folded, .html or "
                      ".syscap, or give --format",
                      request_.path));
    }
    prepare_for(*request_.format, flags_.options);
    if (request_.mark_kinds && request_.format->kind != Format::kFolded)
      throw UsageError("--mark-kinds is for folded stacks");
    if (!with_source_) return;
    if (request_.format->kind != Format::kPage) throw UsageError("--source is for a flame graph");
    flags_.options.native_lines = true;
    request_.open_sources = [this](const profile::Profile& profile) {
      return std::bind_front(
          &collect::SourceFiles::read,
          std::make_shared<collect::SourceFiles>(profile, flags_.inputs, flags_.options.session));
    };
  }

  ExitCode run(Passes& passes) override {
    const auto load = [&] { return collect::load(flags_.inputs, flags_.options, passes); };
    const profile::Profile profile =
        run_export(request_, flags_.report_flags, load, passes).profile;
    warn_about(profile);
    if (verbose || is_interactive()) summarise(profile);
    return flags_.report_flags.judge(profile.reports);
  }

 private:
  void add_frame_flags(collect::Options& options) {
    add_flag("--lines", options.native_lines,
             "Add source lines and inlined frames to native code.");
    add_flag("--source", with_source_, "Put the text of the sampled functions into a flame graph.");
    add_flag("--merge-tiers", request_.merge_tiers,
             "Name each JIT function as `top` does, whatever its tier.");
    add_flag("--mark-kinds", request_.mark_kinds,
             "In folded stacks, end JIT frames in _[j] and the kernel's in _[k].");
    add_flag(
        "--mark-cut", options.selection.mark_cut,
        "Give stacks that lack their outer frames the root [cut], as a flame graph always does.");
    add_value("--label", "FIELD", "Keep samples apart by this tracepoint field. Repeatable.",
              [&](Text field) {
                if (!std::ranges::count(options.labels, field)) options.labels.push_back(field);
              });
  }

  void summarise(const profile::Profile& profile) const {
    say(summary_of(advice::sum_of(profile.reports).total));
    say(fmt::format("wrote {} of {} to {}", counted(profile.total.samples, "sample"),
                    profile.measure.event,
                    request_.path == "-" ? "standard output" : request_.path));
    if (request_.path != "-" && !request_.format->viewer.empty())
      say(fmt::format("next: {} {}", request_.format->viewer, shell_word(request_.path)));
  }

  ProfileFlags flags_;
  ExportRequest request_;
  bool with_source_ = false;
};

}  // namespace

std::unique_ptr<Command> make_export_command() { return std::make_unique<ExportCommand>(); }

}  // namespace jitinject::cli
