#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <chrono>

#include "base/text.h"
#include "inject/inject.h"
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
  explicit InjectCommand(bool as_perf) : as_perf_(as_perf) {}

  Description description() const override {
    return {
        "",
        {"[INPUT] [-o OUTPUT] [OPTION...]", "[inject] --jit [-i INPUT] [-o OUTPUT] [OPTION...]"},
        "Names the JIT frames of a perf recording. Writes a new recording, and one ELF image "
        "beside it."};
  }

  std::vector<Flag> flags() override {
    std::vector<Flag> flags{
        make_option("input", 'i', "FILE",
                    "The recording; - is standard input. The default is perf.data.",
                    options_.input),
        make_option("output", 'o', "FILE",
                    "The new recording; - is standard output. The default is perf.jit.data.",
                    options_.output),
        {"jit", 'j', Flag::kNone, "",
         "Act as perf inject does: input and output default to -, and an existing output is kept "
         "as FILE.old.",
         [](Text) {}},
        make_switch("verbose", 'v', "Print a summary even if standard error is no terminal.",
                    verbose_),
    };
    add_source_flags(flags, options_.sources);
    add_native_flags(flags, options_.native_files);
    add_output_flags(flags);
    report_flags_.add_to(flags);
    perf_options_.add_to(flags);
    return flags;
  }

  void accept(const Arguments& operands) override {
    const bool has_input_flag = !options_.input.empty();
    options_.input = single_input(operands, options_.input, as_perf_ ? "-" : "perf.data");
    if (options_.output.empty()) options_.output = as_perf_ ? "-" : "perf.jit.data";
    perf_options_.refuse_unsupported(options_.output);
    options_.keep_old_output =
        as_perf_ || (has_input_flag && io::is_same_file(options_.input, options_.output));
    options_.require_own_input = as_perf_ && !options_.sources.force;
  }

  ExitCode run(Passes& passes) override {
    const auto start = std::chrono::steady_clock::now();
    io::Outputs outputs;
    report_flags_.add_report(outputs);
    inject::Outcome outcome = inject::inject(options_, outputs, passes);
    const inject::Analysis& analysis = outcome.analysis;
    const report::Report result =
        report::make_report(*analysis.recording, *analysis.code, analysis.tallies, analysis.walks);
    report::Written written{options_.output,
                            {},
                            outcome.functions,
                            outcome.mode.kind != inject::AddressMode::kSymbolised};
    for (const inject::ImageFile& image : outcome.images) written.images.push_back(image.path);
    report_flags_.write_report(result, &written);

    passes.begin("publish");
    outputs.publish();
    if (const auto& cache = options_.native_files.cache; cache && !no_cache_)
      inject::add_to_cache(*cache, outcome);

    warn_about(result);
    std::ranges::for_each(outcome.warnings, warn);
    if (verbose_) explain_choices(outcome);
    if (verbose_ || is_interactive())
      summarise(outcome, result, std::chrono::steady_clock::now() - start);
    return report_flags_.judge(result);
  }

 private:
  void add_output_flags(std::vector<Flag>& flags) {
    flags.push_back(make_switch(
        "unwind", 0,
        "Unwind the stack dumps of --call-graph dwarf, and write call chains in their place.",
        options_.unwind));
    flags.push_back(make_switch("convert-callchain", 0, "", options_.unwind));  // perf's name
    flags.push_back(
        make_switch("keep-addresses", 0,
                    "Leave run-time addresses in the samples, at the cost of more mappings.",
                    options_.keep_addresses));
    flags.push_back({"compress", 0, Flag::kAfterEquals, "LEVEL",
                     "Compress the output with zstd (level 1 to 22; 1 if left out). The default is "
                     "to do as the input does.",
                     [this](Text level) {
                       options_.compression =
                           level.empty() ? 1
                                         : parse_count(level, 1, perfdata::Compressor::max_level());
                     }});
    flags.push_back({"no-compress", 0, Flag::kNone, "", "Do not compress the output.",
                     [this](Text) { options_.compression = 0; }});
    flags.push_back(make_option("image", 0, "FILE",
                                "The image. The default is jitted-ID.so beside the output.",
                                options_.image));
    flags.push_back(make_switch("no-buildid-cache", 0,
                                "Do not add the image to the build-id cache.", no_cache_));
    flags.push_back({"build-ids", 'b', Flag::kNone, "",
                     "Also record the build ids of the native files that were sampled.",
                     [this](Text) {
                       options_.native_build_ids =
                           std::max(options_.native_build_ids, NativeBuildIds::kSampled);
                     }});
    flags.push_back({"buildid-all", 0, Flag::kNone, "",
                     "Also record the build ids of all native files that were mapped.",
                     [this](Text) { options_.native_build_ids = NativeBuildIds::kAll; }});
  }

  void explain_choices(const inject::Outcome& outcome) const {
    for (const std::string& option : perf_options_.without_effect())
      say(option + " has no effect on JIT code");
    if (outcome.functions == 0) return;
    say(outcome.mode.kind == inject::AddressMode::kSymbolised
            ? "addresses moved into the image, because nothing in the recording needs run-time "
              "addresses"
            : fmt::format("addresses kept, because {}", outcome.mode.reason));
  }

  void summarise(const inject::Outcome& outcome, const report::Report& result,
                 std::chrono::duration<double> time) const {
    const model::Tally& total = result.total;
    std::string counts = fmt::format("{}, {} in JIT code", counted(total.samples, "sample"),
                                     grouped(total.jit_samples()));
    if (total.jit_samples())
      counts += fmt::format(", {} of those named",
                            report::percent(total.named_samples(), total.jit_samples()));
    say(fmt::format("{}; {}", counts, counted(outcome.functions, "function")));
    if (result.walks) say(report::as_text(*result.walks));

    std::vector<std::string> files{options_.output == "-" ? "standard output" : options_.output};
    for (const inject::ImageFile& image : outcome.images) files.push_back(image.path);
    say(fmt::format("wrote {} in {:.2f} s", fmt::join(files, " and "), time.count()));
    if (total.unnamed_samples() && options_.input != "-")
      say("why some are unnamed: jitinject check " + shell_word(options_.input));
    if (options_.output != "-") say("next: perf report -i " + shell_word(options_.output));
  }

  bool as_perf_;
  bool verbose_ = false;
  bool no_cache_ = false;
  inject::Options options_;
  ReportFlags report_flags_;
  OtherPerfOptions perf_options_;
};

}  // namespace

std::unique_ptr<Command> make_inject_command(bool as_perf) {
  return std::make_unique<InjectCommand>(as_perf);
}

}  // namespace jitinject::cli
