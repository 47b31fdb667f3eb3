#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/text.h"
#include "messages.h"
#include "profile_flags.h"
#include "real_perf.h"
#include "recorded_outputs.h"
#include "recorder/live_process.h"
#include "recorder/perf_run.h"
#include "recorder/raw_files.h"

namespace jitinject::cli {
namespace {

using recorder::PerfRun;

rlim_t limit_on_open_files() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  return limit.rlim_cur;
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
    flags_.add_timing_flags(*this);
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
    perf_.records_waits = flags_.options.timing != stacks::Timing::kSamples;
    if (flags_.options.timing == stacks::Timing::kWall && perf_.events.empty())
      perf_.events = {"cpu-clock"};
    if (io::names_standard_output(output_))
      throw UsageError("standard output is the program's; give -o a file");
  }

  ExitCode run(Passes& passes) override {
    for (const pid_t pid : perf_.pids) attached_.emplace_back(pid);
    PerfRun::Plan plan = make_plan();
    if (is_dry_run_) return print_plan(plan);

    const std::optional<std::string> perf = find_real_perf();
    if (!perf) throw std::runtime_error(recorder::how_to_install_perf());
    plan.perf = *perf;
    if (!command_.empty() && !recorder::find_program(command_.front())) {
      const bool exists = command_.front().find('/') != std::string::npos &&
                          access(command_.front().c_str(), F_OK) == 0;
      say(command_.front() + (exists ? ": cannot be run" : ": command not found"));
      return exists ? kCannotRun : kNotFound;
    }
    for (const std::filesystem::path& folder : flags_.options.session.sources.folders) {
      if (std::error_code ignored; !std::filesystem::is_directory(folder, ignored))
        throw Error(folder.string(), "not a folder");
    }
    for (const recorder::LiveProcess& process : attached_) {
      if (const std::optional<std::string> warning = process.lack_of_support()) warn(*warning);
    }
    return record(std::move(plan), passes);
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
              "As for perf: fp, dwarf[,SIZE] or lbr. The default is dwarf for CPython, Ruby and "
              "waits, else fp.",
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

  PerfRun::Plan make_plan() const {
    PerfRun::Plan plan{.options = perf_, .open_files = open_files_};
    const bool runs_command = attached_.empty() && !command_.empty();
    plan.workload =
        runs_command ? recorder::with_jit_support(command_) : recorder::Workload{command_};
    if (duration_ && command_.empty()) {
      plan.workload.command = {"sleep", fmt::format("{}", static_cast<double>(*duration_) / 1e9)};
    } else if (duration_) {
      plan.duration = std::chrono::nanoseconds(*duration_);
    }
    if (!call_graph_.empty()) {
      plan.options.call_graph = call_graph_;
    } else if (plan.workload.needs_user_stacks ||
               std::ranges::any_of(attached_, &recorder::LiveProcess::needs_user_stacks)) {
      plan.options.call_graph = kDeepUserStacks;
    } else if (perf_.records_waits) {
      plan.options.call_graph = kUserStacks;  // Threads wait in a libc that has no frame pointers.
    }
    return plan;
  }

  ExitCode print_plan(const PerfRun::Plan& plan) const {
    Arguments words;
    for (const auto& [name, value] : plan.workload.variables)
      words.push_back(name + '=' + shell_word(value));
    Arguments command =
        recorder::perf_command(plan.options, std::filesystem::path(keep_raw_) / "perf.data");
    if (!plan.workload.command.empty()) command.emplace_back("--");
    command.insert(command.end(), plan.workload.command.begin(), plan.workload.command.end());
    for (const std::string& word : command) words.push_back(shell_word(word));
    io::Outputs outputs;
    print(outputs.add("-", io::kTextOutput).file(), fmt::format("{}\n", fmt::join(words, " ")));
    outputs.publish();
    return kSuccess;
  }

  // Returns when the recording can be read: at once from a pipe, and else at its end.
  std::unique_ptr<PerfRun> start(PerfRun::Plan plan) const {
    for (;;) {
      auto run = std::make_unique<PerfRun>(plan);
      if (run->wait_for_output()) return run;
      const PerfRun::Ending& ending = run->wait();
      std::error_code ignored;
      const bool has_recorded = std::filesystem::is_regular_file(plan.output, ignored) &&
                                !std::filesystem::is_empty(plan.output, ignored);
      // What it wrote before it failed is worth having.
      if (ending.program || (plan.workload.command.empty() && has_recorded && keep_raw_.empty()))
        return run;
      if (recorder::ask_for_less(ending.perf_said, plan.options)) continue;
      const std::optional<std::string> remedy =
          recorder::explain_refusal(ending.perf_said, plan.options);
      if (!remedy || verbose) pass_on(ending.perf_said);
      throw std::runtime_error(remedy.value_or("perf record failed"));
    }
  }

  static void pass_on(std::string perf_said) {
    std::ranges::replace(perf_said, '\t', ' ');
    for (const std::string_view line : split(perf_said, "\n")) say("perf: " + std::string(line));
  }

  ExitCode record(PerfRun::Plan plan, Passes& passes) {
    RecordedOutputs outputs(output_, flags_);
    const recorder::RawFiles raw(keep_raw_, output_);
    // Stack copies are large, so they are unwound as they come, unless a map can only come last.
    const bool is_piped =
        plan.options.copies_user_stacks() && keep_raw_.empty() &&
        std::ranges::none_of(attached_, &recorder::LiveProcess::writes_map_on_request);
    plan.output = is_piped ? "-" : raw.recording().string();
    plan.before_dying = [&] { say(raw.whereabouts()); };
    if (command_.empty() && !duration_) say("recording; Ctrl-C ends it");
    passes.begin("record");
    const std::unique_ptr<PerfRun> run = start(plan);

    recorder::Leftovers leftovers;
    ExitCode code = kFailure;
    try {
      const std::vector<std::filesystem::path> foreign = find_files_of_attached();
      outputs.write(run->input(), plan.options.copies_user_stacks(), passes,
                    [&](const recording::Recording& recording) {
                      if (const std::optional<pid_t> program = run->wait().program;
                          program && attached_.empty())
                        leftovers = recorder::find_leftovers(recording, *program, raw.start());
                    });
      if (run->wait().perf_failed)
        throw std::runtime_error("perf record failed, so the output lacks the run's end");
      if (verbose) pass_on(run->wait().perf_said);
      std::ranges::for_each(raw.tidy(leftovers, foreign), warn);
      code = outputs.summarise();
    } catch (const std::exception& error) {
      run->abandon();
      if (verbose || run->wait().perf_failed) pass_on(run->wait().perf_said);
      say(error.what());
      say(raw.whereabouts());
    }
    const int programs_code = command_.empty() ? 0 : run->wait().exit_code;
    return programs_code != 0 ? ExitCode{static_cast<u8>(programs_code)} : code;
  }

  std::vector<std::filesystem::path> find_files_of_attached() {
    std::vector<std::filesystem::path> files;
    for (const recorder::LiveProcess& process : attached_) {
      if (const std::optional<std::string> warning = process.request_map()) warn(*warning);
      process.add_files_to(flags_.options.session);
      std::ranges::move(process.files(), std::back_inserter(files));
    }
    return files;
  }

  static constexpr std::string_view kUserStacks = "dwarf,16384";
  // perf's 8 KiB end within a few calls of an interpreter.
  static constexpr std::string_view kDeepUserStacks = "dwarf,32768";

  Arguments command_;
  std::string output_ = "perf.jit.data";
  recorder::PerfOptions perf_;
  std::string call_graph_;
  std::optional<u64> duration_;
  std::string keep_raw_;
  bool is_dry_run_ = false;
  ProfileFlags flags_;
  std::vector<recorder::LiveProcess> attached_;
  rlim_t open_files_ = limit_on_open_files();  // before we raise it
};

}  // namespace

std::unique_ptr<Command> make_record_command() { return std::make_unique<RecordCommand>(); }

}  // namespace jitinject::cli
