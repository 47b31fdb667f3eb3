#include <fmt/format.h>
#include <fmt/ranges.h>

#include "advice/findings.h"
#include "base/text.h"
#include "runtimes/symbols.h"

namespace jitinject::advice {
namespace {

using CountsByFile = unwind::Statistics::CountsByFile;

class NativeExaminer {
 public:
  NativeExaminer(const Evidence& evidence, const NameGaps* gaps)
      : evidence_(evidence), gaps_(gaps) {}

  std::vector<Finding> examine() && {
    const unwind::Statistics walks = evidence_.coverage.unwinding.value_or(unwind::Statistics{});
    add_absent("file-missing", "cannot find", Missing::kFile, walks.missing, walks);
    add_absent("file-of-other-build", "found only another build of", Missing::kRightBuild,
               walks.other_build, walks);
    if (!gaps_) return std::move(findings_);

    if (const NameGap* gap = noticeable(Missing::kVerification)) {
      add("file-unverified", true, gap->samples,
          fmt::format("names may be wrong: the recording has no build id for {}, and the file at "
                      "that path is not the one that was mapped",
                      worst_of(gap->culprits)),
          "If it is a copy of the same build, give `--symfs /`. Otherwise put the recorded build "
          "beside the input.");
    }
    if (const NameGap* gap = noticeable(Missing::kSymbolTable)) {
      // Most distributions strip the C library, which is at the root of every stack.
      add("file-stripped", is_noticeable(gap->own_samples, gaps_->samples), gap->samples,
          "frames have no names: there are no symbols in " + worst_of(gap->culprits),
          "Install the debug symbols, or put the debug file beside the input.");
    }
    if (const NameGap* gap = noticeable(Missing::kSymbol)) {
      add("symbol-missing", false, gap->samples,
          "frames have no names: no symbol covers their code in " + worst_of(gap->culprits),
          "If the file is partly stripped, install its debug symbols. A function in assembly needs "
          ".type and .size.");
    }
    if (const NameGap* gap = noticeable(Missing::kDwzFile)) {
      add("dwz-file-missing", true, gap->samples,
          "inlined frames have no names: cannot find the dwz file of " + worst_of(gap->culprits),
          "Put the file that .gnu_debugaltlink names beside the input.");
    }
    if (const auto found = gaps_->by_cause.find(Missing::kDebugData);
        found != gaps_->by_cause.end()) {
      const NameGap& gap = found->second;
      add("debug-data-unreadable", is_noticeable(gap.samples, gaps_->samples), gap.samples,
          "lines or inlined frames are missing: cannot read the debug data of " +
              worst_of(gap.culprits),
          "Put a whole copy of the file or its debug file beside the input. If it has .dwo files, "
          "build without -gsplit-dwarf.");
    }
    if (const NameGap* gap = noticeable(Missing::kKernelSymbols)) {
      add("kernel-symbols-missing", true, gap->samples, "kernel frames have no names",
          "Copy /proc/kallsyms, as root, on the machine that recorded, and give it as `--kallsyms "
          "FILE`.");
    }
    // A caller in no mapping is junk from a walk that went astray, and has its own finding.
    if (const NameGap* gap = noticeable(Missing::kMapping);
        gap && is_noticeable(gap->own_samples, gaps_->samples)) {
      add("address-unmapped", false, gap->own_samples,
          "the recording does not say what was mapped at the sampled address",
          "That is so for a guest's code, and after lost records. With rotated files, give all the "
          "pieces.");
    }
    if (const NameGap* gap = noticeable(Missing::kInterpretedName)) add_interpreters(*gap);
    // Call chains that were made by unwinding have those callers.
    const bool has_only_chains =
        evidence_.recording.decoder().any_event_has(PERF_SAMPLE_CALLCHAIN) &&
        !evidence_.coverage.unwinding && !evidence_.command_has("dwarf");
    if (const NameGap* gap = noticeable(Missing::kCaller);
        gap && has_only_chains && is_noticeable(gap->own_samples, gaps_->samples)) {
      add("callers-missing", false, gap->own_samples,
          "a builtin of V8 runs. Frame pointers may miss its caller, whose time then goes to the "
          "function above",
          "Record with `jitinject record`, or with `--call-graph dwarf`.");
    }
    add_moved_text();
    return std::move(findings_);
  }

 private:
  const NameGap* noticeable(Missing cause) const {
    if (!gaps_) return nullptr;
    const auto gap = gaps_->by_cause.find(cause);
    return gap != gaps_->by_cause.end() && is_noticeable(gap->second.samples, gaps_->samples)
               ? &gap->second
               : nullptr;
  }

  void add(std::string_view code, bool is_warning, u64 samples, const std::string& message,
           std::string remedy) {
    findings_.push_back(
        {code, is_warning,
         fmt::format("in {} of the samples, {}", percent(samples, gaps_->samples), message),
         std::move(remedy)});
  }

  // One file costs both names and callers, and has one remedy.
  void add_absent(std::string_view code, std::string_view cause, Missing missing,
                  CountsByFile files, const unwind::Statistics& walks) {
    u64 stopped = 0;
    for (const auto& [path, count] : files) stopped += count;
    const NameGap* gap = noticeable(missing);
    if (!gap && stopped == 0) return;

    std::vector<std::string> losses;
    if (stopped)
      losses.push_back(
          fmt::format("{} of {} stopped early", grouped(stopped), counted(walks.total(), "stack")));
    if (gap) {
      losses.push_back(fmt::format("in {} of the samples, frames have no names",
                                   percent(gap->samples, gaps_->samples)));
      for (const auto& [path, count] : gap->culprits) files[path] = std::max(files[path], count);
    }
    findings_.push_back(
        {code, gap || is_noticeable(stopped, walks.total()),
         fmt::format("{}: {} {}", fmt::join(losses, ", and "), cause, worst_of(files)),
         how_to_bring(files, (gap && gap->lacks_build_id) || (stopped && walks.lacks_build_id))});
  }

  std::string how_to_bring(const CountsByFile& files, bool lacks_build_id) const {
    const auto memfd = files.lower_bound(std::string(model::kMemfdPrefix));
    if (memfd != files.end() && memfd->first.starts_with(model::kMemfdPrefix)) {
      return fmt::format(
          "A library that was loaded from a memfd is in no file: put a copy beside the input, "
          "named {}. Other files go there too.",
          model::path_on_disk(memfd->first).substr(model::kMemfdPrefix.size()));
    }
    const bool needs_option = lacks_build_id && !evidence_.command_has("--buildid-all");
    return fmt::format(
        "Put the recorded builds beside the input or under `--symfs DIR`, or copy ~/.debug from "
        "the machine that recorded.{}",
        needs_option ? " That has files which are only callers if you record with `--buildid-all`."
                     : "");
  }

  void add_interpreters(const NameGap& gap) {
    for (const auto& [symbol, samples] : gap.culprits) {
      const runtimes::Interpreter& interpreter = *runtimes::find_interpreter(symbol, nullptr);
      const bool flag_helps = !interpreter.flag.empty() && !evidence_.command_has(interpreter.flag);
      if (!is_noticeable(samples, gaps_->samples)) continue;
      add("interpreted-frames", false, samples,
          fmt::format("interpreted functions are all named {}", symbol),
          flag_helps ? fmt::format("Add {}.", interpreter.flag) : std::string(interpreter.remedy));
    }
  }

  void add_moved_text() {
    const model::Processes& processes = evidence_.recording.processes();
    CountsByFile files;
    for (const auto& [id, tally] : evidence_.coverage.tallies) {
      if (!is_noticeable(tally.samples, evidence_.total.samples)) continue;
      for (const model::MappingId number : processes.mappings_of(id)) {
        const model::Mapping& mapping = processes.mappings()[number];
        if (mapping.kind != model::Mapping::Kind::kAnonymous) continue;
        const model::MappingCover cover =
            processes.mapping_at(id, mapping.range.begin, mapping.time);
        if (cover.mapping && cover.of_code() != cover.mapping)
          ++files[std::string(cover.of_code()->path)];
      }
    }
    if (files.empty()) return;
    findings_.push_back(
        {"text-moved", false,
         fmt::format("code of {} was moved to anonymous memory, where perf cannot name it",
                     worst_of(files)),
         "`jitinject export` names it. For perf, turn off the program's use of large pages for its "
         "code."});
  }

  const Evidence& evidence_;
  const NameGaps* gaps_;
  std::vector<Finding> findings_;
};

}  // namespace

std::vector<Finding> native_findings(const Evidence& evidence, const NameGaps* gaps) {
  return NativeExaminer(evidence, gaps).examine();
}

}  // namespace jitinject::advice
