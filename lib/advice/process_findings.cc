#include <fmt/format.h>
#include <fmt/ranges.h>

#include "advice/findings.h"
#include "base/limits.h"
#include "base/text.h"
#include "io/spool.h"

namespace jitinject::advice {
namespace {

using jit::Source;
using model::AddressClass;

class ProcessExaminer {
 public:
  ProcessExaminer(const Evidence& evidence, const JitProcess& jit_process)
      : evidence_(evidence),
        jit_process_(jit_process),
        tally_(jit_process.tally),
        process_(evidence.recording.processes()[jit_process.process]),
        runtime_(jit_process.runtime),
        switch_(runtime_ ? runtimes::find_switch(*runtime_, evidence.command) : std::nullopt),
        unexplained_(tally_.count(AddressClass::kUndescribed)),
        // Without the records of its memory, lost JIT code looks like no code at all.
        has_losses_(tally_.unnamed_samples() + tally_.unnamed_frames +
                        tally_.count(AddressClass::kUnmapped) >
                    0) {}

  std::vector<Finding> examine() && {
    const std::vector<const Source*>& sources = jit_process_.sources;
    const bool has_file =
        std::ranges::any_of(sources, [](const Source* source) { return source->file != nullptr; });
    const bool absence_matters = tally_.samples > 0 && (has_losses_ || !has_file);
    findings_ = set_aside_findings(process_, jit_process_, absence_matters);
    for (const Source* source : sources) {
      if (source->is_set_aside) continue;
      if (!source->file) {
        examine_absent(*source, absence_matters);
      } else if (const jitdump::Dump* dump = source->file->dump()) {
        examine_dump(*source, *dump);
      } else {
        examine_map(source->file->path(), *source->file->map());
      }
    }
    const bool was_injected = tally_.count(AddressClass::kInjected) + tally_.named_frames > 0;
    if (std::ranges::all_of(sources, &Source::is_set_aside) && !was_injected) {
      examine_silent_runtime();
    } else {
      examine_rest();
    }
    std::ranges::move(frame_pointer_findings(evidence_, tally_, runtime_, who()),
                      std::back_inserter(findings_));
    return std::move(findings_);
  }

 private:
  std::string who() const { return name_and_pid(process_); }
  bool was_still_running() const {
    return !process_.has_exited && process_.lifetime.end == Range::everything().end;
  }
  bool was_switched_on() const { return switch_ && switch_->after.empty(); }

  // For a file that lacks its end.
  bool cut_matters() const {
    return was_still_running() ? is_noticeable(tally_.unnamed_samples() + tally_.unnamed_frames +
                                                   tally_.count(AddressClass::kUnmapped),
                                               tally_.samples)
                               : has_losses_;
  }
  std::string how_to_catch_up() const {
    return evidence_.is_by_record ? "Record it until it exits."
                                  : "Run jitinject again when it has written more, or has exited.";
  }
  std::string how_to_get_the_rest() const {
    if (was_still_running())
      return "That is normal for a process that was still running. " + how_to_catch_up();
    return "Let the process exit normally: one that is killed loses what it has not yet written.";
  }

  std::string how_to_open_it_once() const {
    // A program that embeds a runtime may not be recognised.
    for (const runtimes::Runtime& runtime : runtime_ ? std::span(runtime_, 1) : runtimes::all()) {
      if (!runtime.if_overwritten.empty()) return std::string(runtime.if_overwritten);
    }
    return "Turn its JIT support on only once.";
  }

  // The first cause found takes the blame for the samples in undescribed code.
  void blame(std::string_view code, bool is_warning, std::string message, std::string remedy) {
    const u64 samples = std::exchange(unexplained_, 0);
    if (samples)
      message += fmt::format("; {} of {} left unnamed", counted(samples, "sample"), who());
    findings_.push_back({code, is_warning, std::move(message), std::move(remedy), samples});
  }

  void examine_absent(const Source& source, bool matters) {
    const bool is_dump = source.kind == jit::SourceKind::kJitdump;
    if (!source.problem && evidence_.is_by_record) {
      blame("dump-missing", matters, source.recorded_path + " was not found",
            "If the program removes it, have it not. If it is in a container, name the folder that "
            "has it with --jit-dir.");
    } else if (!source.problem) {
      blame("dump-missing", matters,
            fmt::format("{} was not found in {}", source.recorded_path,
                        fmt::join(source.searched, ", ")),
            fmt::format("Put it beside the recording, or name its folder with --jit-dir, or give "
                        "--dump FILE:{}.",
                        process_.pid));
    } else if (source.problem->cause() == io::kEmptyFile) {
      blame(is_dump ? "dump-empty" : "map-empty", is_dump ? matters : has_losses_,
            source.problem->what(), how_to_get_the_rest());
    } else {
      blame(is_dump ? "dump-unreadable" : "map-unreadable", matters, source.problem->what(),
            "Mend that, or copy the file beside the recording.");
    }
  }

  void examine_dump(const Source& source, const jitdump::Dump& dump) {
    const std::string& path = source.file->path();
    const jitdump::Health& health = dump.health();
    if (source.was_restarted ||
        (source.opened_at.size() > 1 && (health.damaged_bytes || unexplained_))) {
      blame("dump-overwritten", true,
            fmt::format("{} was overwritten: the process opened it {} times, and only what it "
                        "still holds is named",
                        path, source.opened_at.size()),
            how_to_open_it_once());
    } else if (health.damaged_bytes) {
      blame("dump-damaged", has_losses_,
            fmt::format("{} is damaged: {} were skipped", path,
                        counted(health.damaged_bytes, "byte")),
            "Make sure that only one process writes to it.");
    } else if (health.cut_bytes) {
      blame("dump-cut", cut_matters(),
            fmt::format("{} is cut short: its last {} are no whole record", path,
                        counted(health.cut_bytes, "byte")),
            runtime_ && !runtime_->if_cut.first.empty() &&
                    !evidence_.command_has(runtime_->if_cut.first)
                ? std::string(runtime_->if_cut.second)
                : how_to_get_the_rest());
    } else if (dump.loads().empty()) {
      blame("dump-empty", has_losses_, path + ": the file is empty but for its header",
            how_to_get_the_rest());
    }
    add_oversized(path, health.oversized_loads,
                  fmt::format("or with a name longer than the limit of {} MiB, and left out",
                              limits::kNameSize / kMiB));
  }

  void examine_map(const std::string& path, const jitdump::PerfMap& map) {
    if (map.unreadable_lines) {
      blame("map-lines-unreadable", has_losses_,
            fmt::format("{}: {} could not be read, the first being line {}", path,
                        counted(map.unreadable_lines, "line"), map.first_unreadable_line),
            "Each line must be START SIZE NAME, with the numbers in hexadecimal.");
    }
    if (map.last_line_is_open) {
      findings_.push_back(
          {"map-cut", false,
           path + " does not end with a line end, so its last name may be cut short",
           how_to_get_the_rest()});
    }
    add_oversized(path, map.oversized_entries, "and cut down to it");
  }

  void add_oversized(const std::string& path, u64 count, std::string_view fate) {
    if (count == 0) return;
    blame("function-too-large", true,
          fmt::format("{}: {} larger than the limit of {} MiB, {}", path,
                      counted(count, "function"), limits::kFunctionSize / kMiB, fate),
          "The file is probably damaged.");
  }

  // It has no dump or map.
  void examine_silent_runtime() {
    const bool ran_jit_code = tally_.unnamed_samples() + tally_.unnamed_frames > 0;
    const bool only_interprets = runtime_ && runtime_->only_interprets;
    const bool matters =
        is_noticeable(only_interprets ? tally_.samples : unexplained_, evidence_.total.samples);
    if (runtime_ && !runtime_->has_support) {
      if (ran_jit_code || only_interprets) blame_lack_of_support(matters);
    } else if (was_turned_on_by_record()) {
      blame("jit-support-off", matters,
            fmt::format("found no jitdump or perf map of {}, though its support was turned on",
                        who()),
            why_record_had_no_effect());
    } else if (switch_ && was_switched_on()) {
      blame("jit-support-off", matters,
            fmt::format("found no jitdump or perf map of {}, though the recorded command has {}",
                        who(), switch_->word),
            why_switch_had_no_effect() + where_to_put_files());
    } else if (runtime_) {
      blame("jit-support-off", matters,
            fmt::format(
                "JIT support is off in {}: it wrote no jitdump or perf map{}", who(),
                only_interprets ? ", so only the interpreter's own functions have names" : ""),
            fmt::format("{}For {}, {}. {}{}", misplaced_switch(), runtime_->name, runtime_->remedy,
                        record_would_do_it() ? "`jitinject record` does that by itself. " : "",
                        where_to_put_files()));
    } else if (ran_jit_code) {
      blame("jit-support-off", matters,
            fmt::format("{} ran code that is in no file, and wrote no jitdump or perf map", who()),
            for_unknown_runtime() + where_to_put_files());
    }
  }

  void blame_lack_of_support(bool is_warning) {
    blame("no-jit-support", is_warning,
          fmt::format("{} in {} cannot name its functions for perf", runtime_->name, who()),
          fmt::format("To see them, {}.", runtime_->remedy));
  }

  bool record_would_do_it() const {
    return !runtime_->settings.front().variable.empty() && !evidence_.is_by_record;
  }

  bool was_turned_on_by_record() const {
    if (!evidence_.is_by_record || !runtime_) return false;
    const std::string variable(runtime_->settings.front().variable);
    return was_switched_on() || (!variable.empty() && evidence_.command_has(variable + '='));
  }

  std::string why_record_had_no_effect() const {
    if (was_still_running() && !runtime_->write_now.empty())
      return "It was still running, and writes its map when it exits. " + how_to_catch_up();
    std::vector<std::string> sentences;
    if (!runtime_->if_silent.empty()) sentences.emplace_back(runtime_->if_silent);
    if (const std::string_view variable = runtime_->settings.front().variable; !variable.empty()) {
      sentences.push_back(fmt::format(
          "A script that replaces or clears {} must pass on the value that it was given.",
          variable));
    }
    sentences.emplace_back("One in a container needs its support turned on there, and -p.");
    return fmt::format("{}", fmt::join(sentences, " "));
  }

  std::string misplaced_switch() const {
    if (!switch_) return "";
    return fmt::format(
        "The recorded command has {} after {}, where it is an argument for the script and {} does "
        "not see it. ",
        switch_->word, switch_->after == "--" ? "`--`" : "the script (" + switch_->after + ")",
        runtime_->name);
  }

  std::string why_switch_had_no_effect() const {
    if (was_still_running() && !runtime_->write_now.empty())
      return fmt::format("It was still running, and writes its map when it exits, or on `{}`. ",
                         fmt::format(fmt::runtime(runtime_->write_now), process_.pid));
    const model::Processes& processes = evidence_.recording.processes();
    const bool is_child = process_.before_exec && processes[*process_.before_exec].forked_from;
    const runtimes::Setting& setting = runtime_->settings.front();
    const std::string_view variable = setting.variable;
    if (is_child && !variable.empty() && !evidence_.command_has(variable))
      return fmt::format("A child process does not inherit that: use {} in the environment. ",
                         setting.separator ? std::string(variable)
                                           : fmt::format("{}={}", variable, setting.value));
    return "";
  }

  std::string for_unknown_runtime() const {
    const model::Processes& processes = evidence_.recording.processes();
    const bool has_memfd =
        processes.has_mapping(jit_process_.process, [](const model::Mapping& mapping) {
          return mapping.executable && mapping.path.starts_with(model::kMemfdPrefix);
        });
    return std::string(has_memfd ? "If that is a library from a memfd, record with "
                                   "`--buildid-mmap`, and put a copy beside the input. "
                                 : "") +
           "If it has a JIT, turn on its jitdump or perf map support. ";
  }

  std::string where_to_put_files() const {
    if (evidence_.is_by_record) return "If it did write one, name that folder with --jit-dir.";
    return fmt::format("If it did write one, put perf-{0}.map or jit-{0}.dump in {1}.",
                       process_.pid, evidence_.code.folders().back().string());
  }

  void examine_rest() {
    if (const u64 early = tally_.count(AddressClass::kLoadedLater)) {
      findings_.push_back(
          {"loaded-too-late", is_noticeable(early, tally_.samples),
           fmt::format("{} of {} ran in code that the dump only has from a later time",
                       counted(early, "sample"), who()),
           "If the runtime logs code late, raise --grace. Otherwise the dump is from a later run.",
           early});
    }
    if (unexplained_ == 0) return;
    const bool matters = is_noticeable(unexplained_, tally_.samples);
    if (runtime_ && !runtime_->has_support && !runtime_->only_interprets) {
      blame_lack_of_support(matters);
      return;
    }
    blame("code-not-described", matters, "some generated code is in no dump or map",
          matters ? how_to_describe_the_rest()
                  : "Runtimes leave a few stubs undescribed, so there is nothing to do.");
  }

  std::string how_to_describe_the_rest() const {
    const std::string start =
        was_switched_on() ? "" : "Turn JIT support on from the process's start. ";
    if (was_still_running()) return start + "It was still running. " + how_to_catch_up();
    return start +
           "If it was killed, let it exit normally. Otherwise the runtime does not describe this "
           "code.";
  }

  const Evidence& evidence_;
  const JitProcess& jit_process_;
  const model::Tally& tally_;
  const model::Process& process_;
  const runtimes::Runtime* runtime_;
  std::optional<runtimes::Switch> switch_;
  u64 unexplained_;
  bool has_losses_;
  std::vector<Finding> findings_;
};

}  // namespace

std::vector<Finding> process_findings(const Evidence& evidence, const JitProcess& jit_process) {
  return ProcessExaminer(evidence, jit_process).examine();
}

std::vector<Finding> set_aside_findings(const model::Process& process,
                                        const JitProcess& jit_process, bool is_warning) {
  std::vector<Finding> findings;
  for (const Source* source : jit_process.sources) {
    if (!source->is_set_aside || !source->problem) continue;
    const bool is_dump = source->kind == jit::SourceKind::kJitdump;
    const std::string file = fmt::format("{}:{}", source->problem->file(), process.pid);
    findings.push_back(
        {is_dump ? "dump-set-aside" : "map-set-aside", is_warning, source->problem->what(),
         fmt::format("It is probably left from an earlier process with that pid. If not, give "
                     "`{} {}`.",
                     is_dump ? "--dump" : "--map", shell_word(file))});
  }
  return findings;
}

}  // namespace jitinject::advice
