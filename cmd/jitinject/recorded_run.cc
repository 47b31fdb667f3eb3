#include "recorded_run.h"

#include <fmt/format.h>
#include <sys/prctl.h>

#include <cstring>
#include <mutex>

#include "base/text.h"
#include "io/paths.h"
#include "io/spool.h"
#include "launch/cwasm_copier.h"
#include "launch/leftovers.h"
#include "launch/raw_files.h"
#include "launch/run_folder.h"
#include "launch/supervisor.h"
#include "messages.h"
#include "recording/blocked_threads.h"
#include "recording/recorded_command.h"
#include "session/save.h"

namespace jitinject::cli {
namespace {

namespace fs = std::filesystem;
using launch::Leftover;
using launch::on_perfs_clock;
using Ending = launch::Supervisor::Ending;

void pass_on(std::string perf_said) {
  std::ranges::replace(perf_said, '\t', ' ');
  for (const std::string_view line : split(perf_said, "\n")) say("perf: " + std::string(line));
}

std::set<pid_t> present_descendants() {
  std::set<pid_t> pids;
  for (const launch::Descendant& process : launch::descendants({})) pids.insert(process.pid);
  return pids;
}

// Stack dumps are large, so they are unwound as they come. But nothing can be kept of them if that
// fails, which a source that the user named can make it do. And a map on request comes last.
bool can_be_piped(const RunPlan& plan, const jit::SourceOptions& sources) {
  const auto writes_a_folder = [](const std::string& word) {
    return word.starts_with("--threads");
  };
  return std::ranges::none_of(plan.options.others, writes_a_folder) &&
         plan.options.copies_user_stacks() && plan.keep_raw.empty() && sources.dumps.empty() &&
         sources.maps.empty() && sources.folders.empty() &&
         std::ranges::none_of(plan.attached, &launch::LiveProcess::writes_map_on_request);
}

class RecordedRun {
 public:
  RecordedRun(RunPlan plan, RecordedOutputs& outputs, ProfileFlags& flags, Passes& passes)
      : plan_(std::move(plan)),
        outputs_(outputs),
        flags_(flags),
        passes_(passes),
        raw_(plan_.keep_raw) {
    if (plan_.place) folder_.emplace(*plan_.place, plan_.workload);
    // The program may remove $TMPDIR before we have begun to unwind.
    constexpr size_t kSpoolsToUnwind = 4;
    if (plan_.options.copies_user_stacks()) io::Spool::make_ahead(kSpoolsToUnwind);
  }

  ExitCode run() {
    passes_.begin("record");
    for (launch::LiveProcess& process : plan_.attached) {
      if (const std::optional<std::string> warning = process.turn_on_support()) warn(*warning);
    }
    is_piped_ = can_be_piped(plan_, flags_.options.session.sources);
    start_program();
    launch::Perf perf = start_perf();
    raw_.hold();
    note_blocked_threads();
    if (plan_.copies_cwasms)
      copier_.emplace(launch::CwasmCopier::Plan{copies_folder(), plan_.options.pids, bystanders_});
    const launch::Supervisor supervisor(
        {plan_.duration, !plan_.attached.empty(), bystanders_, say, [this] { keep_raw(""); }},
        signals_, program_ ? &*program_ : nullptr, perf);
    if (is_piped_) {
      attempt([&] { open(perf.pipe_path(), supervisor); });
      perf.abandon_pipe();
    }
    const Ending& ending = supervisor.wait();
    add_places_of_wasm();
    if (plan_.verbose || ending.perf_failed) pass_on(perf.said());
    if (!ending.has_begun) return without_a_run(ending);

    attempt([&] {
      settle_raw();
      if (!is_piped_) open(raw_.recording(), supervisor);
      if (input_) outputs_.write(*input_, plan_.options.copies_user_stacks(), passes_);
    });
    if (ending.perf_failed) failures_.emplace_back("perf record failed, so the run's end is lost");
    return conclude(ending);
  }

 private:
  void start_program() {
    if (plan_.workload.command.empty()) return;
    // A runtime whose shell has died must stay in our sight.
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    launch::Variables variables = plan_.workload.variables;
    if (folder_) folder_->add_to(variables);
    const pid_t pid = program_.emplace(plan_.workload.command, variables, plan_.inheritance).pid();
    if (plan_.attached.empty() && !plan_.options.all_cpus) plan_.options.program = pid;
    if (folder_ && plan_.workload.flagged && plan_.workload.flagged->writes_in_working_folder)
      folder_->claim_dump_of(pid);
  }

  // perf takes longer to start than this takes, and meanwhile the program has to wait anyway.
  void read_kallsyms() {
    dso::KallsymsOptions& kallsyms = flags_.options.kallsyms;
    if (!kallsyms.early && kallsyms.named_by_user.empty() && launch::may_sample_kernel())
      kallsyms.early = std::make_shared<const dso::EarlyKallsyms>();
  }

  launch::Perf start_perf() {
    Arguments description = plan_.workload.settings;
    description.emplace_back("--");
    std::ranges::copy(plan_.workload.command, std::back_inserter(description));
    try {
      return launch::Perf({plan_.perf, plan_.options, is_piped_ ? "-" : raw_.pending().string(),
                           std::move(description), [this] { read_kallsyms(); }});
    } catch (const launch::PerfRefused& refusal) {
      if (!refusal.has_remedy || plan_.verbose) pass_on(refusal.said);
      throw;
    }
  }

  // Once the program runs, no failure of ours may cut it short or cost its exit code.
  void attempt(const std::function<void()>& step) {
    try {
      step();
    } catch (const std::exception& error) {
      failures_.emplace_back(error.what());
    }
  }

  void settle_raw() {
    const std::scoped_lock lock(mutex_);
    raw_.settle();
  }

  void note_blocked_threads() {
    if (!plan_.options.records_waits || plan_.attached.empty()) return;
    recording::BlockedThreads& blocked = blocked_.emplace();
    blocked.times.begin = on_perfs_clock(std::chrono::steady_clock::now());
    for (const launch::LiveProcess& process : plan_.attached)
      std::ranges::move(process.blocked_threads(), std::back_inserter(blocked.threads));
  }

  fs::path copies_folder() const { return raw_.recording().replace_filename(jit::kCopiesFolder); }

  // A guest's module is likely to be where the command ran, and the raw recording is not.
  void add_places_of_wasm() {
    guests::Options& wasm = flags_.options.session.wasm;
    std::error_code ignored;
    if (const fs::path here = fs::current_path(ignored); !here.empty())
      wasm.folders.push_back(here);
    if (!copier_) return;
    const guests::Options hints = copier_->finish();
    flags_.options.session.sources.copies = copies_folder();
    wasm.mentioned = hints.mentioned;
    std::ranges::copy(hints.folders, std::back_inserter(wasm.folders));
  }

  void open(const std::string& path, const launch::Supervisor& supervisor) {
    const auto amend = [&](perfdata::Header& header) {
      const Ending& ending = supervisor.wait();
      // A server that is stopped after its load has not failed.
      if (!ending.was_asked_to_end) recording::note_exit_status(ending.exit_code, header);
      if (!blocked_) return;
      blocked_->times.end = on_perfs_clock(ending.time);
      add_to_command_line(*blocked_, header);
    };
    session::Options& options = flags_.options.session;
    for (launch::LiveProcess& process : plan_.attached) {
      if (const std::optional<std::string> warning = process.request_map()) warn(*warning);
      process.add_files_to(options);
    }
    streaming::Opened input =
        plan_.options.copies_user_stacks()
            ? streaming::open_to_unwind(path, options, outputs_.stack_form(), passes_, amend)
            : streaming::open(path, passes_, amend);
    const std::scoped_lock lock(mutex_);
    input_ = std::move(input);
  }

  ExitCode without_a_run(const Ending& ending) const {
    if (ending.start_error == 0 && ending.exit_code != 0) return code_of(ending);
    if (ending.start_error == 0) throw std::runtime_error("perf record failed");
    say(fmt::format("{}: cannot run: {}", plan_.workload.command.front(),
                    std::strerror(ending.start_error)));
    return ending.start_error == ENOENT ? kNotFound : kCannotRun;
  }

  static ExitCode code_of(const Ending& ending) {
    return ExitCode{static_cast<u8>(ending.exit_code)};
  }

  ExitCode conclude(const Ending& ending) {
    std::vector<Leftover> leftovers;
    attempt([&] {
      if (folder_) {
        leftovers = launch::find_leftovers(folder_->path(), plan_.workload, ending.survivors,
                                           outputs_.session());
      }
    });
    const std::string lacking =
        std::ranges::count(leftovers, Leftover::kUnread, &Leftover::state) && outputs_.session()
            ? "the names in a dump or map that could not be read"
            : outputs_.left_out();
    const bool must_keep = !failures_.empty() || !lacking.empty();
    const auto is_no_cache = [](Text word) { return word == "-N" || word == "--no-buildid-cache"; };
    if ((outputs_.is_recording() || must_keep || raw_.is_kept()) &&
        std::ranges::none_of(plan_.options.others, is_no_cache))
      outputs_.cache_native_files(passes_);

    if (outputs_.session()) outputs_.summarise();
    std::ranges::for_each(failures_, say);
    if (must_keep) keep_raw(lacking);
    tidy(leftovers, ending);
    warn_of(ending);

    if (ending.exit_code != 0) return code_of(ending);
    return failures_.empty() ? flags_.report_flags.judge({&outputs_.report(), 1}) : kFailure;
  }

  // The supervisor's thread calls this too. `lacking` is what the outputs do not have.
  void keep_raw(const std::string& lacking) {
    const std::scoped_lock lock(mutex_);
    try {
      if (is_piped_ && input_ && !raw_.is_kept()) {
        io::PendingFile file(io::folder_of(raw_.recording()), raw_.recording(), io::kPrivateMode);
        session::save(*input_->recording, file.file());
        file.close();
        file.temporary().rename_to(raw_.recording());
      }
    } catch (const std::exception& error) {
      say(error.what());
    }
    if (!io::id_at(raw_.pending())) {
      say("no recording could be kept");
      return;
    }
    raw_.keep();
    say(fmt::format(
        "the raw recording is kept as {}, {}", shell_word(raw_.pending().string()),
        lacking.empty() ? "and jitinject can read it" : "since the output lacks " + lacking));
  }

  // Gives a raw recording that is kept its dumps and maps, and removes those that we caused.
  void tidy(const std::vector<Leftover>& leftovers, const Ending& ending) {
    const std::scoped_lock lock(mutex_);
    std::map<fs::path, bool> may_remove;
    for (const launch::LiveProcess& process : plan_.attached) {
      for (const fs::path& path : process.files()) may_remove[path] = false;
    }
    const session::Session* session = outputs_.session();
    for (const jit::Source& source :
         session ? session->code().sources() : std::vector<jit::Source>()) {
      if (source.file && source.kind != jit::SourceKind::kCwasm)
        may_remove[source.file->path()] = false;
    }
    // A warning names a file that could not be read, so that stays even if it is copied.
    for (const auto& [path, state] : leftovers) {
      may_remove[path] =
          state == Leftover::kSpent || (state == Leftover::kUnread && !session && raw_.is_kept());
      if (!may_remove[path] && folder_ && path.native().starts_with(folder_->path().native()))
        folder_->keep();
    }
    for (const auto& [path, is_removed] : may_remove) dispose_of(path, is_removed);
    // Their children load the library.
    if (folder_ && !ending.survivors.empty()) folder_->keep();
  }

  void dispose_of(const fs::path& path, bool may_remove) {
    try {
      const bool is_its_own_copy = raw_.is_kept() && io::is_same_file(raw_.add_copy(path), path);
      if (may_remove && !is_its_own_copy) launch::remove_leftover(path);
    } catch (const std::runtime_error& error) {
      warn(fmt::format("{} stays where it is: {}", path.string(), error.what()));
      if (folder_) folder_->keep();
      std::ranges::for_each(plan_.attached, &launch::LiveProcess::keep_files);
    }
  }

  void warn_of(const Ending& ending) const {
    if (ending.perf_left_early && !ending.perf_failed && plan_.options.program) {
      warn(
          "the recording ended before the program. The kernel stops recording one that gains "
          "privileges, as sudo does: record as root");
    }
    if (!ending.survivors.empty()) {
      warn(fmt::format(
          "{} outlived the command and went on running, unrecorded. Have the command wait for all "
          "that it starts, or attach with -p.{}",
          launch::list_of(ending.survivors),
          folder_ ? fmt::format(" Their dumps and maps stay, and so does {}",
                                folder_->path().parent_path().string())
                  : ""));
    }
    if (ending.exit_code != 0 && !ending.was_asked_to_end) explain_failure();
  }

  // We cannot see why the program failed, only whether our settings are known to make one fail.
  void explain_failure() const {
    std::set<std::string_view> explained;
    for (const runtimes::Runtime& runtime : runtimes::all()) {
      const auto may_be_harmed = [&](const advice::ProcessReport& process) {
        return process.runtime == runtime.name && !process.inherits_from &&
               process.sources.empty() == runtime.harm_comes_first;
      };
      if (runtime.harm.empty() || !plan_.workload.runtimes.contains(runtime.id) ||
          std::ranges::none_of(outputs_.report().processes, may_be_harmed) ||
          !explained.insert(runtime.id).second)
        continue;
      say(
          fmt::format("if the program fails only under `record`: {}. `--runtimes none` leaves all "
                      "support off",
                      runtime.harm));
    }
  }

  RunPlan plan_;
  RecordedOutputs& outputs_;
  ProfileFlags& flags_;
  Passes& passes_;
  std::optional<recording::BlockedThreads> blocked_;
  bool is_piped_ = false;
  std::set<pid_t> bystanders_ = present_descendants();
  launch::Signals signals_;  // before the folders, so that no signal leaves one behind
  launch::RawFiles raw_;
  std::optional<launch::RunFolder> folder_;
  std::optional<launch::Program> program_;
  std::optional<launch::CwasmCopier> copier_;
  std::vector<std::string> failures_;

  std::mutex mutex_;  // for `input_` and the raw files
  std::optional<streaming::Opened> input_;
};

}  // namespace

ExitCode record_run(RunPlan plan, RecordedOutputs& outputs, ProfileFlags& flags, Passes& passes) {
  return RecordedRun(std::move(plan), outputs, flags, passes).run();
}

}  // namespace jitinject::cli
