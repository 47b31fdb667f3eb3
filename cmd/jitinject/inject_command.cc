#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <chrono>

#include "base/text.h"
#include "drivers.h"
#include "io/paths.h"
#include "messages.h"
#include "perf_form.h"
#include "perfdata/compression.h"
#include "shared_flags.h"
#include "values.h"

namespace jitinject::cli {
namespace {

using inject::NativeBuildIds;

class InjectCommand final : public Command {
 public:
  InjectCommand()
      : Command("",
                {"[INPUT...] [-o OUTPUT] [OPTION...]",
                 "[inject] --jit [-i INPUT] [-o OUTPUT] [OPTION...]"},
                "Names the JIT frames of a perf recording. Writes a new recording, and one ELF "
                "image beside it.") {
    add_value("-i,--input", "FILE", "The recording; - is standard input. The default is perf.data.",
              input_);
    add_value("-o,--output", "FILE",
              "The new recording; - is standard output. The default is perf.jit.data.",
              options_.output);
    add_flag("-j,--jit")
        ->description(
            "Act as perf inject does: input and output default to -, and an existing output is "
            "kept as FILE.old.");
    add_verbose_flag();
    add_source_flags(*this, options_.session);
    add_native_flags(*this, options_.session.dsos);
    add_output_flags();
    report_flags_.add_to(*this);
    perf_options_.add_to(*this);
    add_common_flags();
  }

  void read(const Arguments& arguments) override {
    const std::optional<PerfForm> form = read_perf_form(arguments, *this);
    as_perf_ = form.has_value();
    Command::read(form ? form->arguments : arguments);
  }

  void accept(const Arguments& operands) override {
    options_.inputs = pieces_from(operands, input_, as_perf_ ? "-" : "perf.data");
    if (options_.output.empty()) options_.output = as_perf_ ? "-" : "perf.jit.data";
    perf_options_.refuse_unsupported(options_.output);
    options_.keep_old_output = as_perf_ || io::is_same_file(input_, options_.output);
    options_.require_own_input = as_perf_ && !options_.session.trust.force;
    if (count("--build-ids")) options_.native_build_ids = NativeBuildIds::kSampled;
    if (count("--buildid-all")) options_.native_build_ids = NativeBuildIds::kAll;
  }

  ExitCode run(Passes& passes) override {
    const auto start = std::chrono::steady_clock::now();
    const auto examine = [](const inject::Outcome& done) {
      return advice::make_report(*done.session, done.coverage);
    };
    const auto [outcome, result, written] =
        run_inject(options_, nullptr, !no_cache_, report_flags_, examine, passes);

    warn_about({&result, 1});
    std::ranges::for_each(outcome.warnings, warn);
    if (verbose) explain_choices(outcome);
    if (verbose || is_interactive())
      summarise(outcome, result, std::chrono::steady_clock::now() - start);
    return report_flags_.judge({&result, 1});
  }

 private:
  void add_output_flags() {
    add_flag("--unwind", options_.unwind,
             "Unwind the stack dumps of --call-graph dwarf, and write call chains in their place.");
    add_flag("--convert-callchain", options_.unwind)->group("");  // perf's name, and not listed
    add_flag("--keep-addresses", options_.keep_addresses,
             "Leave run-time addresses in the samples, at the cost of more mappings.");
    // Of these two, the later wins.
    add_flag("--compress")
        ->description(
            "Compress the output with zstd (level 1 to 22; 1 if left out). The default is to do "
            "as the input does.")
        ->option_text("[=LEVEL]")
        ->disable_flag_override(false)
        ->trigger_on_parse()
        ->each([this](Text level) {
          options_.compression =
              level == "true" ? 1 : parse_count(level, 1, perfdata::Compressor::max_level());
        });
    add_flag_callback(
        "--no-compress", [this] { options_.compression = 0; }, "Do not compress the output.")
        ->trigger_on_parse();
    add_value("--image", "FILE", "The image. The default is jitted-ID.so beside the output.",
              options_.image);
    add_flag("--no-buildid-cache", no_cache_, "Do not add the image to the build-id cache.");
    add_flag("-b,--build-ids")
        ->description("Also record the build ids of the native files that were sampled.");
    add_flag("--buildid-all")
        ->description("Also record the build ids of all native files that were mapped.");
  }

  void explain_choices(const inject::Outcome& outcome) const {
    for (const std::string& option : perf_options_.without_effect())
      say(option + " has no effect on JIT code");
    if (outcome.functions == 0) return;
    say(outcome.plan.addresses.kind == inject::AddressMode::kMoved
            ? "addresses moved into the image, because nothing in the recording needs run-time "
              "addresses"
            : fmt::format("addresses kept, because {}", outcome.plan.addresses.reason));
  }

  void summarise(const inject::Outcome& outcome, const advice::Report& result,
                 std::chrono::duration<double> time) const {
    const model::Tally& total = result.total;
    say(fmt::format("{}; {}", summary_of(total), counted(outcome.functions, "function")));
    if (result.walks) say(advice::as_text(*result.walks));

    std::vector<std::string> files{options_.output == "-" ? "standard output" : options_.output};
    for (const inject::ImageFile& image : outcome.images) files.push_back(image.path);
    say(fmt::format("wrote {} in {:.2f} s", fmt::join(files, " and "), time.count()));
    if (total.unnamed_samples() && options_.inputs.front() != "-") {
      std::string command = "jitinject check";
      for (const std::string& input : options_.inputs) command += ' ' + shell_word(input);
      say("why some are unnamed: " + command);
    }
    if (options_.output != "-") say("next: perf report -i " + shell_word(options_.output));
  }

  std::string input_;  // from -i
  bool as_perf_ = false;
  bool no_cache_ = false;
  inject::Options options_;
  ReportFlags report_flags_;
  OtherPerfOptions perf_options_;
};

}  // namespace

std::unique_ptr<Command> make_inject_command() { return std::make_unique<InjectCommand>(); }

}  // namespace jitinject::cli
