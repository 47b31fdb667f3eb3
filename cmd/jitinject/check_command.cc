#include "collect/recorded_stacks.h"
#include "messages.h"
#include "shared_flags.h"

namespace jitinject::cli {
namespace {

class CheckCommand final : public Command {
 public:
  CheckCommand()
      : Command("check", {"check [INPUT...] [OPTION...]"},
                "Says for each process what can be named, what cannot, and how to mend that.") {
    add_value("-i,--input", "FILE", "The recording; - is standard input. The default is perf.data.",
              input_);
    add_source_flags(*this, options_);
    add_native_flags(*this, options_.dsos);
    add_kallsyms_flag(*this, kallsyms_);
    report_flags_.add_to(*this);
    add_common_flags();
  }

  void accept(const Arguments& operands) override {
    inputs_ = pieces_from(operands, input_, "perf.data");
  }

  ExitCode run(Passes& passes) override {
    io::Outputs outputs;
    report_flags_.add_report(outputs);
    io::Output* text = io::names_standard_output(report_flags_.report_path())
                           ? nullptr
                           : &outputs.add("-", io::kTextOutput);
    session::Session session(recording::open_recording(inputs_, passes), options_, passes);
    const advice::Report result = collect::examine(session, {kallsyms_}, passes);
    if (text) print(text->file(), advice::as_text(result));
    report_flags_.write_report({&result, 1});
    outputs.publish();
    return report_flags_.judge({&result, 1});
  }

 private:
  std::string input_;  // from -i
  Arguments inputs_;
  std::string kallsyms_;
  session::Options options_;
  ReportFlags report_flags_;
};

}  // namespace

std::unique_ptr<Command> make_check_command() { return std::make_unique<CheckCommand>(); }

}  // namespace jitinject::cli
