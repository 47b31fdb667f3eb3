#include <filesystem>

#include "base/exhaustion.h"
#include "base/parallel.h"
#include "command_choice.h"
#include "io/outputs.h"
#include "messages.h"
#include "perf_form.h"
#include "real_perf.h"
#include "recording/recording.h"

namespace jitinject::cli {
namespace {

ExitCode execute(Command& command) {
  io::reserve_standard_descriptors();
  prepare_for_exhaustion();
  io::install_signal_handlers();
  Passes passes;
  ExitCode code = kSuccess;
  {
    std::optional<ProgressLine> progress;
    if (command.shows_progress) progress.emplace(passes);
    with_threads(command.threads, [&] { code = command.run(passes); });
  }
  if (command.timings) print_timings(passes.finish());
  return code;
}

ExitCode show(const std::string& text) {
  io::reserve_standard_descriptors();
  io::Outputs outputs;
  print(outputs.add("-", io::kTextOutput).file(), text);
  outputs.publish();
  return kSuccess;
}

ExitCode run_as_jitinject(const Arguments& arguments) {
  const std::string first = arguments.empty() ? "" : arguments.front();
  const Subcommand* named = subcommand_named(first);
  if (!named) refuse_mistyped_command(first);
  const std::unique_ptr<Command> command = named ? named->make() : make_inject_command();
  try {
    command->read({arguments.begin() + (named ? 1 : 0), arguments.end()});
  } catch (const CLI::CallForHelp&) {
    return show(command->help());
  } catch (const CLI::CallForVersion& version) {
    return show(std::string(version.what()) + '\n');
  }
  return execute(*command);
}

// All but a `perf inject --jit` that we understand is the real perf's.
ExitCode run_as_perf(const Arguments& arguments, char** argv) {
  const std::unique_ptr<Command> command = make_inject_command();
  try {
    const std::optional<PerfForm> form = read_perf_form(arguments, *command);
    if (!form || !form->has_jit || !form->has_subcommand) execute_real_perf(argv);
    command->read(arguments);
  } catch (const CLI::ParseError&) {
    execute_real_perf(argv);
  }
  return execute(*command);
}

int run(int argc, char** argv) {
  try {
    const Arguments arguments(argv + std::min(argc, 1), argv + argc);
    const bool is_called_perf = argc > 0 && std::filesystem::path(argv[0]).filename() == "perf";
    return is_called_perf ? run_as_perf(arguments, argv) : run_as_jitinject(arguments);
  } catch (const CLI::ParseError& error) {
    say(error.what());
    say("see jitinject --help");
    return kUsage;
  } catch (const recording::NotOneRecording& error) {
    say(error.what());
    say("the output goes after -o; see jitinject --help");
    return kUsage;
  } catch (const OutOfMemory& error) {
    say(error.what());
  } catch (const std::bad_alloc&) {
    say(OutOfMemory().what());
  } catch (const std::exception& error) {
    say(error.what());
  }
  return kFailure;
}

}  // namespace
}  // namespace jitinject::cli

int main(int argc, char** argv) { return jitinject::cli::run(argc, argv); }
