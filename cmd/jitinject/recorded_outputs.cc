#include "recorded_outputs.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include "analysis/views.h"
#include "base/text.h"
#include "collect/load.h"
#include "collect/recorded_stacks.h"
#include "io/paths.h"
#include "launch/command_words.h"
#include "messages.h"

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

  const std::map<io::FileId, std::string> of_the_run = launch::files_of(command);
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

void RecordedOutputs::write(const streaming::Opened& input, bool unwind, Passes& passes) {
  require_untouched();
  // A build often starts by removing its folder.
  for (const auto& [path, before] : before_) io::make_folders(io::folder_of(path));
  if (format_) {
    write_export(input, passes);
  } else {
    write_injected(input, unwind, passes);
  }
}

profile::Profile RecordedOutputs::load(session::Session& session, const session::Coverage& coverage,
                                       Passes& passes) {
  try {
    profile::Profile profile = collect::load(session, flags_.options, coverage.unwinding, passes);
    profile.title = printable(std::filesystem::path(path_).filename().string());
    report_ = profile.reports.front();
    return profile;
  } catch (const Error&) {
    report_ = advice::make_report(session, coverage);
    throw;
  }
}

void RecordedOutputs::note(const profile::Profile& profile, const recording::Recording& recording) {
  constexpr size_t kRows = 10;
  const profile::Timing timing = flags_.options.timing;
  const auto sampled_events =
      std::ranges::count_if(recording.scan().samples_by_event, std::identity());
  has_other_events_ = timing == profile::Timing::kSamples
                          ? !profile.other_events.empty()
                          : sampled_events > (timing == profile::Timing::kWall ? 2 : 1);
  warnings_ = warnings_of(profile);
  if (profile.total.samples > 0)
    top_ = as_table(analysis::rank(profile, false, analysis::Order::kCost), kRows);
}

void RecordedOutputs::write_export(const streaming::Opened& input, Passes& passes) {
  auto session =
      std::make_unique<session::Session>(input.recording, flags_.options.session, passes);
  const Exported exported = run_export(
      {path_, format_}, flags_.report_flags, [&] { return load(*session, {}, passes); }, passes);
  session_ = std::move(session);
  note(exported.profile, *input.recording);
  if (exported.has_cut_stacks) left_out_ = "the deepest stacks";
  if (has_other_events_) left_out_ = "the other events";
}

void RecordedOutputs::write_injected(const streaming::Opened& input, bool unwind, Passes& passes) {
  const inject::Options options{.inputs = {input.recording->input().name},
                                .output = path_,
                                .session = flags_.options.session,
                                .unwind = unwind};
  const auto examine = [&](inject::Outcome& done) {
    try {
      note(load(*done.session, done.coverage, passes), *input.recording);
    } catch (const Error& error) {  // The output is whole all the same.
      done.warnings.push_back(fmt::format("there is no summary: {}", error.cause()));
    }
    return report_;
  };
  auto [outcome, report, written] =
      run_inject(options, &input, true, flags_.report_flags, examine, passes);
  written_.insert(written_.end(), written.images.begin(), written.images.end());
  warnings_.insert(warnings_.end(), outcome.warnings.begin(), outcome.warnings.end());
  session_ = std::move(outcome.session);
}

void RecordedOutputs::cache_native_files(Passes& passes) {
  const std::optional<std::filesystem::path>& cache = flags_.options.session.dsos.cache;
  if (!cache || !session_) return;
  try {
    // The summary has read only the files of its own event.
    if (has_other_events_) collect::examine(*session_, flags_.options.kallsyms, passes);
    passes.begin("cache");
    inject::add_dsos_to_cache(*cache, *session_);
  } catch (const Error& error) {
    warnings_.push_back(fmt::format(
        "native files are not in the build-id cache, so a rebuild will cost their names: {}",
        error.what()));
  }
}

void RecordedOutputs::summarise() const {
  const io::File errors = io::File::duplicate(STDERR_FILENO, "standard error");
  try {
    if (top_) print(errors, '\n' + top_->as_text(columns_of(errors)) + '\n');
  } catch (const Error&) {
    return;  // Nobody reads it, as after a hang-up.
  }
  if (report_.total.samples == 0 && warnings_.empty()) warn("the recording has no samples");
  warn_about({&report_, 1});
  std::ranges::for_each(warnings_, warn);
  say(fmt::format("wrote {}", fmt::join(written_, " and ")));
  std::string viewer(format_ ? format_->viewer : "perf report -i");
  if (!format_ && flags_.options.timing != profile::Timing::kSamples)
    viewer = fmt::format("jitinject top --{}", name_of(flags_.options.timing));
  if (!viewer.empty()) say(fmt::format("next: {} {}", viewer, shell_word(path_)));
}

}  // namespace jitinject::cli
