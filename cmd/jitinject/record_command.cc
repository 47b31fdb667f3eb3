#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/text.h"
#include "io/paths.h"
#include "launch/libraries.h"
#include "launch/run_folder.h"
#include "messages.h"
#include "preload/protocol.h"
#include "real_perf.h"
#include "recorded_run.h"

namespace jitinject::cli {
namespace {

using launch::RuntimeSet;

RuntimeSet all_runtime_ids() {
  RuntimeSet ids;
  for (const runtimes::Runtime& runtime : runtimes::all()) {
    if (!runtime.id.empty()) ids.insert(runtime.id);
  }
  return ids;
}

RuntimeSet parse_runtimes(Text text) {
  const std::string list = lower_case(text);
  if (list == "none") return {};
  if (list == "all") return all_runtime_ids();
  RuntimeSet ids;
  for (const std::string_view word : split(list, ", ")) {
    const auto runtimes = runtimes::all();
    const auto named = std::ranges::find_if(runtimes, [&](const runtimes::Runtime& runtime) {
      return !runtime.id.empty() &&
             (word == runtime.id || word == runtime.program || word == lower_case(runtime.name));
    });
    if (named == runtimes.end()) {
      throw UsageError(fmt::format("there is no runtime '{}'. Give none, all, or any of: {}", word,
                                   fmt::join(all_runtime_ids(), ", ")));
    }
    ids.insert(named->id);
  }
  if (ids.empty()) throw UsageError("expected a runtime, or none");
  return ids;
}

class RecordCommand final : public Command {
 public:
  RecordCommand()
      : Command("record", {"record [OPTION...] -- COMMAND...", "record [OPTION...] -p PID"},
                "Runs perf record with each runtime's JIT support turned on, names the frames, and "
                "lists the hot functions.") {
    add_value(
        "-o,--output", "FILE",
        "The recording with names, or by its extension an export. The default is perf.jit.data.",
        output_);
    add_perf_flags();
    add_value(
        "--runtimes", "NAME,...",
        fmt::format("Turn on the JIT support of only these, or of none: {}. It can break deep "
                    "recursion in CPython, and node's snapshots.",
                    fmt::join(all_runtime_ids(), ", ")),
        [this](Text list) { runtimes_ = parse_runtimes(list); });
    flags_.add_timing_flags(*this);
    flags_.add_charge_flags(*this);
    add_value(
        "--duration", "TIME",
        "End the recording, and the command, after this many seconds, or a time such as 500ms.",
        [this](Text time) {
          const bool is_number = time.find_first_not_of("0123456789.") == std::string::npos;
          duration_ = parse_duration(is_number ? time + 's' : time);
          if (duration_ == 0) throw UsageError("expected more than 0");
        });
    add_value("--keep-raw", "DIR",
              "Keep perf's own recording, with the dumps and maps, in this folder.", keep_raw_);
    add_flag("--dry-run", is_dry_run_,
             "Print the environment and the perf command, and record nothing.");
    add_flag("-v,--verbose", verbose, "Pass on what perf says.");
    flags_.add_name_flags(*this);
    add_common_flags();
    shows_progress = false;  // The terminal is the program's.
  }

  // The command's own options are not ours, even without `--`.
  void read(const Arguments& arguments) override {
    Arguments marked = arguments;
    auto word = marked.begin();
    while (word != marked.end() && *word != "--" && word->starts_with('-')) {
      const CLI::Option* option = get_option_no_throw(*word++);
      if (option && needs_value(*option) && word != marked.end()) ++word;
    }
    if (word != marked.end() && *word != "--") marked.insert(word, "--");
    Command::read(marked);
  }

  void accept(const Arguments& operands) override {
    command_ = operands;
    if (command_.empty() && perf_.pids.empty() && !perf_.all_cpus)
      throw UsageError("expected a command after --, or -p PID, or -a");
    if (perf_.all_cpus && !perf_.pids.empty()) throw UsageError("give -a or -p, not both");
    perf_.records_waits = flags_.options.timing != profile::Timing::kSamples;
    if (flags_.options.timing == profile::Timing::kWall && perf_.events.empty())
      perf_.events = {"cpu-clock"};
    if (io::names_standard_output(output_))
      throw UsageError("standard output is the program's; give -o a file");
  }

  ExitCode run(Passes& passes) override {
    RunPlan plan = make_plan();
    if (is_dry_run_) return print_plan(plan);

    const std::optional<std::string> perf = find_real_perf();
    if (!perf) throw std::runtime_error(launch::how_to_install_perf());
    plan.perf = *perf;
    if (!command_.empty() && !launch::find_program(command_.front())) {
      const bool exists = command_.front().find('/') != std::string::npos &&
                          access(command_.front().c_str(), F_OK) == 0;
      say(command_.front() + (exists ? ": cannot be run" : ": command not found"));
      return exists ? kCannotRun : kNotFound;
    }
    const session::Options& session = flags_.options.session;
    for (const auto* folders : {&session.sources.folders, &session.source_files.folders}) {
      std::ranges::for_each(*folders, io::folder_to_search);
    }
    session.wasm.require_named();
    for (const std::string& output : {output_, flags_.report_flags.report_path()}) {
      const auto raw = std::filesystem::weakly_canonical(keep_raw_ + "/perf.data");
      if (!keep_raw_.empty() && !output.empty() && std::filesystem::weakly_canonical(output) == raw)
        throw Error(output, "--keep-raw puts the raw recording there, so it cannot be an output");
    }
    if (!keep_raw_.empty()) io::make_folders(keep_raw_);  // An output may go there too.
    RecordedOutputs outputs(output_, flags_, command_);
    return record_run(std::move(plan), outputs, flags_, passes);
  }

 private:
  void add_perf_flags() {
    add_value(
        "-p,--pid", "PID,...", "Attach to these processes, until Ctrl-C or their end.",
        [this](Text list) {
          if (split(list, ",").empty()) throw UsageError("expected a number");
          for (const std::string_view pid : split(list, ","))
            perf_.pids.push_back(static_cast<pid_t>(parse_count(std::string(pid), 1, INT32_MAX)));
        });
    add_flag("-a,--all-cpus", perf_.all_cpus, "Record the whole system.");
    add_value("-F,--freq", "HZ", "Samples a second. The default is perf's, or 999 with dwarf.",
              perf_.frequency);
    add_value("-e,--event", "NAME", "An event, as perf list names it. Repeatable.",
              [this](Text event) { perf_.events.push_back(event); });
    add_value("--call-graph", "MODE",
              "As for perf: fp, dwarf[,SIZE] or lbr. The default is dwarf, or fp with -a and for a "
              "runtime that needs no more, such as .NET.",
              call_graph_);
    add_flag("-g,--call-graphs")->group("");  // a habit from perf; they are always recorded
    add_value("--perf-arg", "WORD", "Pass one more word to perf record. Repeatable.",
              [this](Text word) {
                if (word.starts_with("-o") || word.starts_with("--output") ||
                    word.starts_with("--switch-output"))
                  throw UsageError("perf's output is ours to name; see -o and --keep-raw");
                perf_.others.push_back(word);
              });
  }

  // Without our library, the runtimes that would write into the working folder are left alone.
  void turn_on_support(RunPlan& plan) const {
    RuntimeSet wanted = runtimes_;
    plan.place = launch::RunFolder::find_place();
    if (!plan.place && !wanted.empty())
      warn("neither /tmp nor TMPDIR can hold code, so node, deno and wasmtime will have no names");
    const std::optional<std::filesystem::path> program = launch::find_program(command_.front());
    if (program && preload::cannot_load(program->c_str(), "/proc/self/exe")) plan.place.reset();
    for (const runtimes::Runtime& runtime : runtimes::all()) {
      if (!plan.place && runtime.writes_in_working_folder) wanted.erase(runtime.id);
    }
    plan.workload =
        launch::with_jit_support(command_, wanted, plan.place && !launch::kAgentLibrary.empty());
    if (plan.workload.runtimes.empty()) plan.place.reset();
  }

  RunPlan make_plan() const {
    RunPlan plan{.options = perf_,
                 .workload = {command_},
                 .keep_raw = keep_raw_,
                 .inheritance = inheritance_,
                 .verbose = verbose,
                 .copies_cwasms = runtimes_.contains("wasmtime")};
    for (const pid_t pid : perf_.pids) plan.attached.emplace_back(pid);
    if (plan.attached.empty() && !command_.empty()) turn_on_support(plan);
    if (duration_) plan.duration = std::chrono::nanoseconds(*duration_);
    if (!call_graph_.empty()) {
      plan.options.call_graph = call_graph_;
    } else if (plan.workload.needs_user_stacks ||
               (plan.workload.may_need_user_stacks && !perf_.all_cpus) ||
               std::ranges::any_of(plan.attached, &launch::LiveProcess::needs_user_stacks)) {
      plan.options.call_graph = kDeepUserStacks;
    } else if (perf_.records_waits) {
      plan.options.call_graph = kUserStacks;  // Threads wait in a libc that has no frame pointers.
    }
    plan.options.buffer_size = launch::buffer_size_for(plan.options);
    return plan;
  }

  ExitCode print_plan(const RunPlan& plan) const {
    Arguments words;
    for (const auto& [name, value] : plan.workload.variables)
      words.push_back(name + '=' + shell_word(value));
    Arguments command =
        launch::perf_command(plan.options, std::filesystem::path(keep_raw_) / "perf.data");
    if (!plan.workload.command.empty()) {
      command.emplace_back("--");
    } else if (duration_) {
      command.insert(command.end(),
                     {"--", "sleep", fmt::format("{}", static_cast<double>(*duration_) / 1e9)});
    }
    command.insert(command.end(), plan.workload.command.begin(), plan.workload.command.end());
    for (const std::string& word : command) words.push_back(shell_word(word));
    io::Outputs outputs;
    print(outputs.add("-", io::kTextOutput).file(), fmt::format("{}\n", fmt::join(words, " ")));
    outputs.publish();
    return kSuccess;
  }

  static constexpr std::string_view kUserStacks = "dwarf,16384";
  // perf's 8 KiB end within a few calls of an interpreter.
  static constexpr std::string_view kDeepUserStacks = "dwarf,32768";

  Arguments command_;
  std::string output_ = "perf.jit.data";
  launch::PerfOptions perf_;
  std::string call_graph_;
  std::optional<u64> duration_;
  std::string keep_raw_;
  bool is_dry_run_ = false;
  ProfileFlags flags_;
  RuntimeSet runtimes_ = all_runtime_ids();
  // A command is made before we change any of this.
  launch::Inheritance inheritance_ = launch::Inheritance::of_this_process();
};

}  // namespace

std::unique_ptr<Command> make_record_command() { return std::make_unique<RecordCommand>(); }

}  // namespace jitinject::cli
