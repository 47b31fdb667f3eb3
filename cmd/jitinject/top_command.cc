#include "base/text.h"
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
    add_value(
        "--sort", "self|total",
        "By the time in a function's own code, which is the default, or with all that it calls.",
        [this](Text key) {
          if (lower_case(key) != "self" && lower_case(key) != "total")
            throw UsageError("expected self or total");
          order_ = lower_case(key) == "self" ? Order::kSelf : Order::kTotal;
        });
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
    const profile::Profile profile = flags_.collect(flags_.options.inputs, true, passes).profile;
    passes.begin("rank");
    const analysis::Top top = analysis::rank(profile, flags_.options.native_lines, order_);
    passes.begin("write");
    table_flags_.write(top, output.file());
    flags_.report_flags.write_report(flags_.report(), nullptr);
    outputs.publish();

    flags_.print_warnings();
    const auto has_line = [](const analysis::HotSpot& spot) { return spot.identity.line != 0; };
    if (top.has_lines && std::ranges::none_of(top.spots, has_line))
      warn(
          "no frame has a source line, so these are functions. `jitinject check` says which dumps "
          "have lines");
    return flags_.report_flags.judge(flags_.report());
  }

 private:
  ProfileFlags flags_;
  TableFlags table_flags_;
  Order order_ = Order::kSelf;
};

}  // namespace

std::unique_ptr<Command> make_top_command() { return std::make_unique<TopCommand>(); }

}  // namespace jitinject::cli
