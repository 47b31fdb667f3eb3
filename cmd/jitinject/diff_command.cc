#include "collect/runs.h"
#include "io/paths.h"
#include "page/diff_page.h"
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
    add_value("--fail-above", "PERCENT",
              "Exit with 3 if a function or the total grew by more than this share of the base's "
              "total, and with 4 if the runs cannot tell.",
              [this](Text value) { terms_.gate = parse_percent(value); });
    add_flag("--relative", terms_.is_relative,
             "Judge shares only, for a base from another machine.");
    table_flags_.add_to(*this);
    flags_.add_charge_flags(*this);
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
    require_sides_apart();
    io::Outputs outputs;
    flags_.report_flags.add_report(outputs);
    io::Output& output = table_flags_.add_output(outputs);
    std::vector<Arguments> inputs = collect::sort_into_runs(base_, passes);
    const size_t base_runs = inputs.size();
    std::ranges::move(collect::sort_into_runs(next_, passes), std::back_inserter(inputs));
    profile::Description all;
    std::vector<analysis::Run> runs = read_runs(inputs, all, passes);
    passes.begin("compare");
    const analysis::Comparison comparison = analysis::compare(runs, base_runs, terms_);
    passes.begin("write");
    if (table_flags_.wants_page()) {
      std::move(page_).write(runs, comparison, output.file());
    } else {
      table_flags_.write(comparison, output.file());
    }
    const bool is_seen = table_flags_.is_shown_as_text(output.file());
    flags_.report_flags.write_report(all.reports);
    outputs.publish();

    warn_about(all);
    const bool fails = terms_.gate && comparison.has_regression();
    if (!is_seen) {
      for (const analysis::Sentence& doubt : doubts_about(comparison)) warn(doubt.as_text());
    }
    if (!is_seen && fails) {
      for (const analysis::Sentence& sentence : blame(comparison))
        say("--fail-above: " + sentence.as_text());
    }
    const ExitCode code = flags_.report_flags.judge(all.reports);
    if (fails || code != kSuccess) return kGateFailed;
    return terms_.gate && !comparison.obstacles.empty() ? kCannotTell : kSuccess;
  }

 private:
  // A glob that is too wide would otherwise pull the base towards the new runs.
  void require_sides_apart() const {
    std::set<io::FileId> of_base;
    for (const std::string& path : base_) {
      if (const std::optional<io::FileId> id = io::id_at(path)) of_base.insert(*id);
    }
    for (const std::string& path : next_) {
      if (const std::optional<io::FileId> id = io::id_at(path); !id || !of_base.contains(*id))
        continue;
      if (terms_.gate) throw Error(path, "this run is on both sides");
      warn(path + " is on both sides");
      return;
    }
  }

  // The reports and warnings of all runs go into `all`.
  std::vector<analysis::Run> read_runs(std::span<const Arguments> inputs, profile::Description& all,
                                       Passes& passes) {
    std::vector<analysis::Run> runs(inputs.size());
    const auto take = [&](size_t run, const profile::Profile& profile) {
      passes.begin("rank");
      runs[run] = analysis::Run::of(inputs[run].front(), profile);
      if (table_flags_.wants_page()) page_.add_run(run, profile);
      std::ranges::copy(profile.reports, std::back_inserter(all.reports));
      for (const std::string& warning : warnings_of(profile)) {
        if (!std::ranges::count(all.warnings, warning)) all.warnings.push_back(warning);
      }
    };
    collect::load_runs(inputs, flags_.options, passes, take, [&] {
      all = {};
      page_ = {};
    });
    return runs;
  }

  Arguments base_;
  Arguments next_;
  analysis::Terms terms_;
  ProfileFlags flags_;
  TableFlags table_flags_{/*offers_page=*/true};
  page::DiffPage page_;
};

}  // namespace

std::unique_ptr<Command> make_diff_command() { return std::make_unique<DiffCommand>(); }

}  // namespace jitinject::cli
