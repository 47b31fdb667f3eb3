#include "recorded_outputs.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include "analysis/views.h"
#include "base/text.h"
#include "export_formats.h"
#include "inject/inject.h"
#include "messages.h"

namespace jitinject::cli {

RecordedOutputs::RecordedOutputs(std::string path, ProfileFlags& flags)
    : path_(std::move(path)), flags_(flags), format_(format_by_extension(path_)), written_{path_} {
  flags_.report_flags.add_report(outputs_);
  if (format_) {
    export_ = &outputs_.add(path_, {"the profile", format_->is_binary});
    prepare_for(*format_, flags_.options);
  } else if (!io::names_stream(path_)) {
    io::Outputs().add(path_, io::kRecordingOutput);  // only to see that it can be
  }
}

void RecordedOutputs::write(const std::string& input, bool unwind, Passes& passes,
                            const OnRead& on_read) {
  if (format_) {
    flags_.on_read = on_read;
    write_export(input, passes);
  } else {
    write_injected(input, unwind, passes, on_read);
  }
}

void RecordedOutputs::write_export(const std::string& input, Passes& passes) {
  const profile::Profile profile = flags_.collect({input}, false, passes).profile;
  passes.begin("write");
  format_->write(profile, export_->file());
  flags_.report_flags.write_report(flags_.report(), nullptr);
  outputs_.publish();
  if (const std::string caveat = format_->caveat ? format_->caveat(profile) : ""; !caveat.empty())
    warnings_.push_back(caveat);
  top_ = analysis::rank(profile, false, analysis::Order::kSelf);
}

void RecordedOutputs::write_injected(const std::string& input, bool unwind, Passes& passes,
                                     const OnRead& on_read) {
  const inject::Options options{
      .inputs = {input}, .output = path_, .session = flags_.options.session, .unwind = unwind};
  inject::Outcome outcome = inject::inject(options, outputs_, passes);
  on_read(outcome.session->recording());

  try {
    const profile::Profile profile =
        flags_.collect(*outcome.session, outcome.coverage, passes).profile;
    if (profile.total.samples > 0) top_ = analysis::rank(profile, false, analysis::Order::kSelf);
  } catch (const Error& error) {
    outcome.warnings.push_back(
        fmt::format("there is no summary: {}", error.cause()));  // The output is whole.
  }
  const report::Written written = written_by(outcome, path_);
  flags_.report_flags.write_report(flags_.report(), &written);
  passes.begin("publish");
  outputs_.publish();
  if (const auto& cache = options.session.dsos.cache) inject::add_to_cache(*cache, outcome);
  written_.insert(written_.end(), written.images.begin(), written.images.end());
  warnings_ = std::move(outcome.warnings);
}

ExitCode RecordedOutputs::summarise() const {
  constexpr size_t kRows = 10;
  const io::File errors = io::File::duplicate(STDERR_FILENO, "standard error");
  if (top_) print(errors, '\n' + as_table(*top_, kRows).as_text(columns_of(errors)) + '\n');
  if (flags_.report().total.samples == 0 && warnings_.empty()) warn("the recording has no samples");
  flags_.print_warnings();
  std::ranges::for_each(warnings_, warn);
  say(fmt::format("wrote {}", fmt::join(written_, " and ")));
  std::string viewer(format_ ? format_->viewer : "perf report -i");
  if (!format_ && flags_.options.timing != stacks::Timing::kSamples)
    viewer = fmt::format("jitinject top --{}", measure_of(flags_.options.timing));
  if (!viewer.empty()) say(fmt::format("next: {} {}", viewer, shell_word(path_)));
  return flags_.report_flags.judge(flags_.report());
}

}  // namespace jitinject::cli
