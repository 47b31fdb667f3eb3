#include "recorded_outputs.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include "analysis/views.h"
#include "base/text.h"
#include "export_formats.h"
#include "inject/inject.h"
#include "io/paths.h"
#include "messages.h"
#include "recorder/command_words.h"

namespace jitinject::cli {
namespace {

std::optional<io::FileVersion> version_at(const std::string& path) {
  struct stat status{};
  return stat(path.c_str(), &status) == 0 ? std::optional(io::FileVersion::of(status))
                                          : std::nullopt;
}

}  // namespace

RecordedOutputs::RecordedOutputs(std::string path, ProfileFlags& flags, const Arguments& command)
    : path_(std::move(path)), flags_(flags), format_(format_by_extension(path_)), written_{path_} {
  if (format_) prepare_for(*format_, flags_.options);
  flags_.options.inputs = {path_};  // for the page's title

  const std::map<io::FileId, std::string> of_the_run = recorder::files_of(command);
  io::Outputs trial;
  for (const auto& [output, kind] : {std::pair(path_, io::kRecordingOutput),
                                     {flags_.report_flags.report_path(), io::kReportOutput}}) {
    // Opening a FIFO would wait for its reader, and closing it would end that.
    std::error_code ignored;
    if (output.empty() || std::filesystem::is_fifo(output, ignored)) continue;
    if (trial.add(output, {kind.role, !format_ && kind.is_binary}).is_stream()) continue;
    const std::optional<io::FileVersion> version = before_[output] = version_at(output);
    if (const auto file = version ? of_the_run.find(version->id) : of_the_run.end();
        file != of_the_run.end())
      throw Error(output,
                  fmt::format("this is {}, and an output would overwrite it", file->second));
  }
}

void RecordedOutputs::require_untouched() const {
  for (const auto& [path, before] : before_) {
    if (const std::optional<io::FileVersion> now = version_at(path); now && now != before)
      throw Error(path, "something else wrote this during the run, so it is not replaced");
  }
}

void RecordedOutputs::write(const session::Opened& input, bool unwind, Passes& passes) {
  require_untouched();
  // A build often starts by removing its folder.
  for (const auto& [path, before] : before_) io::make_folders(io::folder_of(path));
  io::Outputs outputs;
  flags_.report_flags.add_report(outputs);
  if (format_) {
    write_export(input, outputs, passes);
  } else {
    write_injected(input, unwind, outputs, passes);
  }
}

void RecordedOutputs::rank(const stacks::Collected& collected,
                           const recording::Recording& recording) {
  const stacks::Timing timing = flags_.options.timing;
  const auto sampled_events =
      std::ranges::count_if(recording.scan().samples_by_event, std::identity());
  has_other_events_ = timing == stacks::Timing::kSamples
                          ? !collected.event.others.empty()
                          : sampled_events > (timing == stacks::Timing::kWall ? 2 : 1);
  if (collected.profile.total.samples > 0)
    top_ = analysis::rank(collected.profile, false, analysis::Order::kSelf);
}

void RecordedOutputs::write_export(const session::Opened& input, io::Outputs& outputs,
                                   Passes& passes) {
  io::Output& output = outputs.add(path_, {"the profile", format_->is_binary});
  auto session =
      std::make_unique<session::Session>(input.recording, flags_.options.session, passes);
  const stacks::Collected collected = flags_.collect(*session, {}, passes);
  passes.begin("write");
  format_->write(collected.profile, output.file());
  flags_.report_flags.write_report(flags_.report(), nullptr);
  outputs.publish();
  session_ = std::move(session);

  rank(collected, *input.recording);
  if (format_->caveat) {
    if (std::string caveat = format_->caveat(collected.profile); !caveat.empty()) {
      warnings_.push_back(std::move(caveat));
      left_out_ = "the deepest stacks";
    }
  }
  if (has_other_events_) left_out_ = "the other events";
}

void RecordedOutputs::write_injected(const session::Opened& input, bool unwind,
                                     io::Outputs& outputs, Passes& passes) {
  const inject::Options options{.inputs = {input.recording->input().name},
                                .output = path_,
                                .session = flags_.options.session,
                                .unwind = unwind};
  inject::Outcome outcome = inject::inject(input, options, outputs, passes);
  try {
    rank(flags_.collect(*outcome.session, outcome.coverage, passes), *input.recording);
  } catch (const Error& error) {
    outcome.warnings.push_back(
        fmt::format("there is no summary: {}", error.cause()));  // The output is whole.
  }
  const report::Written written = written_by(outcome, path_);
  flags_.report_flags.write_report(flags_.report(), &written);
  passes.begin("publish");
  outputs.publish();
  if (const auto& cache = options.session.dsos.cache) inject::add_to_cache(*cache, outcome);
  written_.insert(written_.end(), written.images.begin(), written.images.end());
  warnings_ = std::move(outcome.warnings);
  session_ = std::move(outcome.session);
}

void RecordedOutputs::cache_native_files(Passes& passes) {
  const std::optional<std::filesystem::path>& cache = flags_.options.session.dsos.cache;
  if (!cache || !session_) return;
  try {
    // The summary has read only the files of its own event.
    if (has_other_events_) stacks::examine(*session_, flags_.options.kallsyms, passes);
    passes.begin("cache");
    inject::add_dsos_to_cache(*cache, *session_);
  } catch (const Error& error) {
    warnings_.push_back(fmt::format(
        "native files are not in the build-id cache, so a rebuild will cost their names: {}",
        error.what()));
  }
}

void RecordedOutputs::summarise() const {
  constexpr size_t kRows = 10;
  const io::File errors = io::File::duplicate(STDERR_FILENO, "standard error");
  try {
    if (top_) print(errors, '\n' + as_table(*top_, kRows).as_text(columns_of(errors)) + '\n');
  } catch (const Error&) {
    return;  // Nobody reads it, as after a hang-up.
  }
  if (flags_.report().total.samples == 0 && warnings_.empty()) warn("the recording has no samples");
  flags_.print_warnings();
  std::ranges::for_each(warnings_, warn);
  say(fmt::format("wrote {}", fmt::join(written_, " and ")));
  std::string viewer(format_ ? format_->viewer : "perf report -i");
  if (!format_ && flags_.options.timing != stacks::Timing::kSamples)
    viewer = fmt::format("jitinject top --{}", measure_of(flags_.options.timing));
  if (!viewer.empty()) say(fmt::format("next: {} {}", viewer, shell_word(path_)));
}

}  // namespace jitinject::cli
