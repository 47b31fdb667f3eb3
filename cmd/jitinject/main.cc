#include <fmt/format.h>

#include <filesystem>

#include "base/exhaustion.h"
#include "base/parallel.h"
#include "command.h"
#include "io/outputs.h"
#include "messages.h"
#include "perf_form.h"
#include "real_perf.h"

namespace jitinject::cli {
namespace {

// A command line that has been understood.
class Invocation {
 public:
  explicit Invocation(Arguments arguments) {
    for (std::unique_ptr<Command>& command : all_commands()) {
      const std::string name = command->description().name;
      if (!command_ || (!arguments.empty() && arguments.front() == name))
        command_ = std::move(command);
    }
    if (!command_->description().name.empty()) {
      arguments.erase(arguments.begin());
    } else if (const std::optional<PerfForm> form =
                   read_perf_form(arguments, common_.with(*command_))) {
      command_ = make_inject_command(true);
      arguments = form->arguments;
      is_perf_inject_jit_ = form->has_jit && form->has_subcommand;
    }
    const Arguments operands = parse_flags(common_.with(*command_), arguments);
    if (!common_.help && !common_.version) command_->accept(operands);
  }

  bool stands_in_for_perf() const {
    return is_perf_inject_jit_ && !common_.help && !common_.version;
  }

  ExitCode run() {
    io::reserve_standard_descriptors();
    if (common_.help || common_.version) {
      io::Outputs outputs;
      print(outputs.add("-", io::kTextOutput).file(),
            common_.help ? help_text(*command_) : fmt::format("jitinject {}\n", version()));
      outputs.publish();
      return kSuccess;
    }
    prepare_for_exhaustion();
    io::install_signal_handlers();
    Passes passes;
    ExitCode code = kSuccess;
    {
      const ProgressLine progress(passes);
      with_threads(common_.threads, [&] { code = command_->run(passes); });
    }
    if (common_.timings) print_timings(passes.finish());
    return code;
  }

 private:
  std::unique_ptr<Command> command_;
  CommonFlags common_;
  bool is_perf_inject_jit_ = false;
};

ExitCode run_as_perf(const Arguments& arguments, char** argv) {
  std::optional<Invocation> invocation;
  try {
    invocation.emplace(arguments);
  } catch (const UsageError&) {
    execute_real_perf(argv);
  }
  if (!invocation->stands_in_for_perf()) execute_real_perf(argv);
  return invocation->run();
}

ExitCode run(int argc, char** argv) {
  try {
    const Arguments arguments(argv + std::min(argc, 1), argv + argc);
    const bool is_called_perf = argc > 0 && std::filesystem::path(argv[0]).filename() == "perf";
    return is_called_perf ? run_as_perf(arguments, argv) : Invocation(arguments).run();
  } catch (const UsageError& error) {
    say(error.what());
    say("see jitinject --help");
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
