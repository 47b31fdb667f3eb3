#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/limits.h"
#include "base/text.h"
#include "io/spool.h"
#include "report/findings.h"

namespace jitinject::report {
namespace {

using jit::Source;
using model::Verdict;

// Runtimes leave a few stubs undescribed, and a system-wide recording has bystanders.
bool is_noticeable(u64 part, u64 whole) { return part > 0 && 100 * part >= whole; }

class ProcessExaminer {
 public:
  ProcessExaminer(const recording::Recording& recording, const jit::Code& code,
                  const JitProcess& jit_process)
      : recording_(recording),
        code_(code),
        jit_process_(jit_process),
        tally_(jit_process.tally),
        process_(recording.processes()[jit_process.process]),
        unexplained_(tally_.count(Verdict::kUndescribed)),
        // Without the records of its memory, lost JIT code looks like no code at all.
        has_losses_(tally_.unnamed_samples() + tally_.unnamed_frames +
                        tally_.count(Verdict::kUnmapped) >
                    0) {}

  std::vector<Finding> examine(const Report& report) && {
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
    const bool was_injected = tally_.count(Verdict::kInjected) + tally_.named_frames > 0;
    if (std::ranges::all_of(sources, &Source::is_set_aside) && !was_injected) {
      examine_silent_runtime(report.total);
    } else {
      examine_rest();
    }
    if (!report.walks) examine_stacks();
    return std::move(findings_);
  }

 private:
  std::string who() const {
    return process_.name.empty() ? fmt::format("process {}", process_.pid)
                                 : fmt::format("{} (pid {})", process_.name, process_.pid);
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
    if (!source.problem) {
      blame("dump-missing", matters,
            fmt::format("{} was not found in {}", source.recorded_path,
                        fmt::join(source.searched, ", ")),
            fmt::format("Put it beside the recording, or name its folder with --jit-dir, or give "
                        "--dump FILE:{}.",
                        process_.pid));
    } else if (source.problem->cause() == io::kEmptyFile) {
      blame(is_dump ? "dump-empty" : "map-empty", is_dump ? matters : has_losses_,
            source.problem->what(), kExitCleanly);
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
            "With wasmtime, use release 8 or later, or one Engine for all modules.");
    } else if (health.damaged_bytes) {
      blame("dump-damaged", has_losses_,
            fmt::format("{} is damaged: {} were skipped", path,
                        counted(health.damaged_bytes, "byte")),
            "Make sure that only one process writes to it.");
    } else if (health.cut_bytes) {
      blame("dump-cut", has_losses_,
            fmt::format("{} is cut short: its last {} are no whole record", path,
                        counted(health.cut_bytes, "byte")),
            is_dotnet() ? "With .NET 10, also set DOTNET_PerfMapStubGranularity=2." : kExitCleanly);
    } else if (dump.loads().empty()) {
      blame("dump-empty", has_losses_, path + ": the file is empty but for its header",
            kExitCleanly);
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
           kExitCleanly});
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

  void examine_silent_runtime(const model::Tally& total) {
    const jit::Runtime* runtime = jit_process_.runtime;
    if (!runtime && tally_.unnamed_samples() + tally_.unnamed_frames == 0) return;
    std::string remedy = runtime ? fmt::format("For {}, {}.", runtime->name, runtime->remedy)
                                 : "Turn on its jitdump or perf map support.";
    if (runtime)
      remedy = jit::misplaced_flag(*runtime, recording_.header().command_line()) + remedy;
    remedy += fmt::format(" If it did write one, put perf-{0}.map or jit-{0}.dump in {1}.",
                          process_.pid, code_.folders().back().string());
    blame("jit-support-off", is_noticeable(unexplained_, total.samples),
          fmt::format("JIT support is off in {}: it wrote no jitdump or perf map", who()), remedy);
  }

  void examine_rest() {
    if (const u64 early = tally_.count(Verdict::kLoadedLater)) {
      findings_.push_back(
          {"loaded-too-late", is_noticeable(early, tally_.jit_samples()),
           fmt::format("{} of {} ran in code that the dump only has from a later time",
                       counted(early, "sample"), who()),
           "If the runtime logs code late, raise --grace. Otherwise the dump is from a later run.",
           early});
    }
    if (unexplained_) {
      blame("code-not-described", is_noticeable(unexplained_, tally_.jit_samples()),
            "some generated code is in no dump or map",
            "Turn JIT support on from the process's start, and let it exit normally so that it "
            "writes everything.");
    }
  }

  void examine_stacks() {
    if (2 * tally_.broken_chains <= tally_.chains) return;
    findings_.push_back(
        {"stacks-stop-early", false,
         fmt::format("{} of the stacks of {} stop after one frame, for want of frame pointers",
                     percent(tally_.broken_chains, tally_.chains), who()),
         "Build with -fno-omit-frame-pointer (JVM: -XX:+PreserveFramePointer), or record with "
         "`--call-graph dwarf`."});
  }

  bool is_dotnet() const { return jit_process_.runtime && jit_process_.runtime->name == ".NET"; }

  static constexpr const char* kExitCleanly =
      "Let the process exit normally: one that is killed loses what it has not yet written.";

  const recording::Recording& recording_;
  const jit::Code& code_;
  const JitProcess& jit_process_;
  const model::Tally& tally_;
  const model::Process& process_;
  u64 unexplained_;
  bool has_losses_;
  std::vector<Finding> findings_;
};

}  // namespace

std::vector<Finding> process_findings(const recording::Recording& recording, const jit::Code& code,
                                      const JitProcess& jit_process, const Report& report) {
  return ProcessExaminer(recording, code, jit_process).examine(report);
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

}  // namespace jitinject::report
