#include "base/text.h"
#include "collect/load.h"
#include "profile_flags.h"
#include "table_flags.h"

namespace jitinject::cli {
namespace {

using analysis::Order;

class TopCommand final : public Command {
 public:
  TopCommand()
      : Command("top", {"top [INPUT...] [OPTION...]"},
                "Lists the hot functions or lines of recordings, or of their pprof exports.") {
    flags_.add_input_flag(*this);
    table_flags_.add_to(*this);
    add_flag("--lines", flags_.options.native_lines, "List source lines in place of functions.");
    add_value("--sort", "cost|self|total",
              "By what is charged to a function, which is the default; by the time in its own "
              "code; or by that with all that it calls.",
              [this](Text key) {
                const auto* found = std::ranges::find(analysis::kOrderNames, lower_case(key));
                if (found == analysis::kOrderNames.end())
                  throw UsageError("expected cost, self or total");
                order_ = static_cast<Order>(found - analysis::kOrderNames.begin());
              });
    flags_.add_charge_flags(*this);
    flags_.add_selection_flags(*this);
    flags_.add_name_flags(*this);
    add_common_flags();
  }

  void accept(const Arguments& operands) override {
    flags_.accept_inputs(operands);
    table_flags_.accept();
  }

  ExitCode run(Passes& passes) override {
    io::Outputs outputs;
    flags_.report_flags.add_report(outputs);
    io::Output& output = table_flags_.add_output(outputs);
    const profile::Profile profile = collect::load(flags_.inputs, flags_.options, passes);
    passes.begin("rank");
    const analysis::Top top = analysis::rank(profile, flags_.options.native_lines, order_);
    passes.begin("write");
    table_flags_.write(top, output.file());
    flags_.report_flags.write_report(profile.reports);
    outputs.publish();

    warn_about(profile);
    const auto has_line = [](const analysis::HotSpot& hot) { return hot.spot.line != 0; };
    if (top.has_lines && std::ranges::none_of(top.spots, has_line))
      warn(
          "no frame has a source line, so these are functions. `jitinject check` says which dumps "
          "have lines");
    const auto is_native = [](const profile::Code& code) {
      return code.kind == CodeKind::kNative && code.has_name;
    };
    if (top.has_lines && profile.lacks_native_lines &&
        std::ranges::any_of(profile.codes, is_native))
      warn("native code has no lines in an export that was made without --lines");
    return flags_.report_flags.judge(profile.reports);
  }

 private:
  ProfileFlags flags_;
  TableFlags table_flags_;
  Order order_ = Order::kCost;
};

}  // namespace

std::unique_ptr<Command> make_top_command() { return std::make_unique<TopCommand>(); }

}  // namespace jitinject::cli
