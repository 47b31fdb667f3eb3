#include "inject/inject.h"

#include <fmt/format.h>
#include <unistd.h>

#include <functional>
#include <set>

#include "image/cache.h"
#include "inject/injection.h"
#include "inject/output_recording.h"
#include "inject/unwinding.h"

namespace jitinject::inject {
namespace {

// As perf does, which often runs as root.
void require_own_input(const std::string& path) {
  struct stat status{};
  const std::string file = perfdata::is_recording_folder(path) ? path + "/data" : path;
  if (path == "-" || stat(file.c_str(), &status) != 0) return;
  if (status.st_uid != 0 && status.st_uid != geteuid())
    throw Error(path,
                fmt::format("owned by user {}, not by you or root (-f reads it)", status.st_uid));
}

streaming::Opened open_input(const Options& options, Passes& passes) {
  if (options.unwind && options.inputs.size() == 1) {
    return streaming::open_to_unwind(options.inputs.front(), options.session,
                                     session::StackForm::kCallChain, passes);
  }
  return streaming::Opened(recording::open_recording(options.inputs, passes));
}

Outcome attempt(const streaming::Opened& input, const Options& options, io::Output& output,
                ImageFiles& image_files, Passes& passes) {
  Outcome outcome{std::make_unique<session::Session>(input.recording, options.session, passes)};
  outcome.plan = choose_plan(*outcome.session, input.recorded_events, options, output.is_stream());
  outcome.coverage.unwinding = input.unwinding;
  if (options.unwind && !input.unwinding) replace_stacks_by_chains(outcome, passes);

  Injection injection(*outcome.session, options, output, image_files, passes);
  std::optional<model::Tallies> tallies;
  while (!(tallies = injection.run(outcome.plan))) outcome.plan = fallback_for(outcome.plan);

  outcome.coverage.tallies = std::move(*tallies);
  outcome.images = image_files.files();
  outcome.functions = image_files.functions();
  return outcome;
}

// The outputs are checked before `open` is called, which may take long.
Outcome inject_from(const std::function<streaming::Opened()>& open, const Options& options,
                    io::Outputs& outputs, Passes& passes) {
  io::Output& output = add_recording(options, outputs);
  ImageFiles image_files(options, output.is_stream(), outputs);
  if (options.require_own_input) std::ranges::for_each(options.inputs, require_own_input);
  const streaming::Opened input = open();
  const std::optional<std::string> warning = carry_kcore_over(*input.recording, options, output);

  // A runtime that is still running can truncate its jitdump, which should not cost the recording.
  for (int attempts_left = 2;; --attempts_left) {
    try {
      Outcome outcome = attempt(input, options, output, image_files, passes);
      if (warning) outcome.warnings.push_back(*warning);
      return outcome;
    } catch (const FileChanged&) {
      if (attempts_left == 0) throw;
      output.discard();
      image_files.discard_all();
    }
  }
}

}  // namespace

Outcome inject(const Options& options, io::Outputs& outputs, Passes& passes) {
  return inject_from([&] { return open_input(options, passes); }, options, outputs, passes);
}

Outcome inject(const streaming::Opened& input, const Options& options, io::Outputs& outputs,
               Passes& passes) {
  return inject_from([&] { return input; }, options, outputs, passes);
}

void add_to_cache(const std::filesystem::path& cache, Outcome& outcome) {
  for (const auto& [path, build_id] : outcome.images) {
    try {
      image::add_to_cache(cache, path, build_id);
    } catch (const std::exception& error) {
      outcome.warnings.push_back(
          fmt::format("the image is not in the build-id cache: {}", error.what()));
    }
  }
}

void add_dsos_to_cache(const std::filesystem::path& cache, session::Session& session) {
  for (dso::Dso* file : std::set(session.dsos().begin(), session.dsos().end())) {
    if (file && !file->path_read().empty() && file->has_recorded_build_id() &&
        file->recorded_path().starts_with('/'))
      image::add_dso_to_cache(cache, file->recorded_path(), file->path_read(), file->build_id());
  }
}

}  // namespace jitinject::inject
