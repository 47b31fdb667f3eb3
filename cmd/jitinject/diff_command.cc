#include "analysis/diff_page.h"
#include "profile_flags.h"
#include "table_flags.h"

namespace jitinject::cli {
namespace {

class DiffCommand final : public Command {
 public:
  DiffCommand()
      : Command("diff", {"diff BASE NEW [OPTION...]", "diff BASE... --to NEW... [OPTION...]"},
                "Says which functions got slower or faster, beyond noise. Each input is the "
                "recording of one run, or its pprof export.") {
    add_value("--to", "FILE...", "The new runs. Those before it are the base.",
              [this](Text path) { next_.push_back(path); })
        ->expected(1, -1)
        ->allow_extra_args();
    add_value(
        "--fail-above", "PERCENT",
        "Exit with 3 if a function's self time grew by more than this share of the base's total.",
        [this](Text value) { gate_ = parse_percent(value); });
    table_flags_.add_to(*this);
    flags_.add_selection_flags(*this);
    flags_.add_name_flags(*this);
    add_common_flags();
  }

  void accept(const Arguments& operands) override {
    base_ = operands;
    if (next_.empty() && base_.size() == 2) {
      next_ = {base_.back()};
      base_.pop_back();
    }
    if (base_.empty() || next_.empty())
      throw UsageError("expected BASE NEW, or BASE... --to NEW... for several runs");
    require_distinct(base_);
    require_distinct(next_);
    if (std::ranges::count(base_, "-") && std::ranges::count(next_, "-"))
      throw UsageError("standard input can be only one of the runs");
    flags_.require_sense();
    table_flags_.accept();
  }

  ExitCode run(Passes& passes) override {
    io::Outputs outputs;
    flags_.report_flags.add_report(outputs);
    io::Output& output = table_flags_.add_output(outputs);
    const std::vector<analysis::Run> base = read_runs(base_, passes);
    const std::vector<analysis::Run> next = read_runs(next_, passes);
    passes.begin("compare");
    const analysis::Comparison comparison = analysis::compare(base, next, gate_);
    passes.begin("write");
    if (table_flags_.wants_page()) {
      std::move(page_).write(comparison, output.file());
    } else {
      table_flags_.write(comparison, output.file());
    }
    const bool is_seen = table_flags_.is_shown_as_text(output.file());
    flags_.report_flags.write_report(flags_.report(), nullptr);
    outputs.publish();

    flags_.print_warnings();
    const bool fails = gate_ && comparison.has_regression();
    if (!is_seen) {
      for (const analysis::Sentence& doubt : doubts_about(comparison)) warn(doubt.as_text());
    }
    if (!is_seen && fails) {
      for (const analysis::Sentence& sentence : blame(comparison))
        say("--fail-above: " + sentence.as_text());
    }
    const ExitCode code = flags_.report_flags.judge(flags_.report());
    return fails ? kGateFailed : code;
  }

 private:
  std::vector<analysis::Run> read_runs(const Arguments& inputs, Passes& passes) {
    std::vector<analysis::Run> runs;
    for (const Arguments& run : analysis::sort_into_runs(inputs, passes)) {
      const profile::Profile profile = flags_.collect(run, true, passes).profile;
      passes.begin("rank");
      runs.push_back(analysis::Run::of(run.front(), profile));
      if (table_flags_.wants_page()) page_.add_run(runs.back(), profile);
    }
    return runs;
  }

  Arguments base_;
  Arguments next_;
  std::optional<double> gate_;
  ProfileFlags flags_;
  TableFlags table_flags_{/*offers_page=*/true};
  analysis::DiffPage page_;
};

}  // namespace

std::unique_ptr<Command> make_diff_command() { return std::make_unique<DiffCommand>(); }

}  // namespace jitinject::cli
