#include "shared_flags.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "advice/codes.h"
#include "base/text.h"
#include "image/cache.h"
#include "io/paths.h"
#include "messages.h"
#include "values.h"

namespace jitinject::cli {
namespace {

constexpr std::string_view kAnyWarning = "warning";

jit::NamedSource parse_named_source(const std::string& text) {
  std::error_code ignored;
  const size_t colon = text.rfind(':');
  if (colon == std::string::npos || std::filesystem::exists(text, ignored))
    return {text, std::nullopt};
  const std::optional<u32> pid = parse_number<u32>(std::string_view(text).substr(colon + 1));
  return {pid ? text.substr(0, colon) : text, pid};
}

}  // namespace

void add_source_flags(Command& command, session::Options& options) {
  command.add_value("--jit-dir", "DIR", "Look for dumps and maps here first. Repeatable.",
                    [&](Text folder) { options.sources.folders.emplace_back(folder); });
  command.add_value("--dump", "FILE[:PID]",
                    "Use this jitdump, for the process with this pid. Repeatable.",
                    [&](Text file) { options.sources.dumps.push_back(parse_named_source(file)); });
  command.add_value("--map", "FILE[:PID]",
                    "Use this perf map, for the process with this pid. Repeatable.",
                    [&](Text file) { options.sources.maps.push_back(parse_named_source(file)); });
  command.add_value("--source-map-dir", "DIR",
                    "Look for scripts, source maps and sources here first. Repeatable.",
                    [&](Text folder) { options.source_files.folders.emplace_back(folder); });
  command.add_flag("--no-source-maps{false}", options.source_files.uses_source_maps,
                   "Keep the names and lines of the scripts that ran.");
  command.add_value("--wasm", "PATH",
                    "A guest's module, component or .cwasm, or a folder of them, for its names and "
                    "lines. Repeatable.",
                    [&](Text path) { options.wasm.named.emplace_back(path); });
  command.add_flag(
      "--no-recorded-paths{false}", options.trust.use_recorded_paths,
      "Search only the input's folder, the build-id cache, and the folders that options name.");
  command.add_value(
      "--grace", "DURATION",
      "Give a sample to code that was logged up to this much later. The default is 100ms.",
      [&](Text duration) { options.sources.grace = parse_duration(duration); });
  command.add_value(
      "--line-bias", "auto|N",
      "The runtime added N bytes to the addresses of source lines. The default is auto.",
      [&](Text bias) {
        options.sources.line_bias.reset();
        if (lower_case(bias) != "auto")
          options.sources.line_bias = parse_count(bias, 0, UINT32_MAX);
      });
  command.add_flag("-f,--force", options.trust.force,
                   "Also read files of other users, and links in world-writable folders.");
}

void add_native_flags(Command& command, dso::SearchOptions& options) {
  options.cache = image::default_cache();
  command.add_value("--symfs", "DIR",
                    "Look for programs, libraries and debug files under this folder.",
                    [&](Text folder) { options.symfs = folder; });
  command.add_value("--buildid-dir", "DIR",
                    "perf's build-id cache. The default is $PERF_BUILDID_DIR, or else ~/.debug.",
                    [&](Text folder) { options.cache = folder; });
}

void add_kallsyms_flag(Command& command, std::string& path) {
  command.add_value("--kallsyms", "FILE", "Name kernel frames from this copy of /proc/kallsyms.",
                    path);
}

void require_distinct(const Arguments& inputs) {
  std::set<std::pair<std::optional<io::FileId>, std::string>> seen;
  for (const std::string& input : inputs) {
    const std::optional<io::FileId> id = io::id_at(input);
    if (!seen.emplace(id, id ? "" : input).second)
      throw UsageError(fmt::format("'{}' is given twice, and would count twice", input));
  }
}

Arguments pieces_from(const Arguments& operands, const std::string& from_flag,
                      const std::string& fallback) {
  Arguments inputs = operands;
  if (!from_flag.empty()) inputs.insert(inputs.begin(), from_flag);
  if (inputs.empty()) return {fallback};
  for (const std::string& input : std::span(inputs).subspan(1)) {
    if (io::id_at(input)) continue;
    throw UsageError(fmt::format(
        "more than one input, and there is no file '{}' (the output goes after -o)", input));
  }
  require_distinct(inputs);
  return inputs;
}

void ReportFlags::add_to(Command& command) {
  command.add_value("--report", "FILE", "Write the account of named and unnamed samples as JSON.",
                    report_path_);
  command.add_value("--min-named", "PERCENT",
                    "Exit with 3 if a smaller share of the samples in JIT code is named.",
                    [this](Text value) { min_named_ = parse_percent(value); });
  command.add_value(
      "--fail-on", "CODE,...",
      "Exit with 3 on a finding with one of these codes, or with `warning` on any warning.",
      [this](Text list) {
        const std::string codes = lower_case(list);
        if (split(codes, ", ").empty()) throw UsageError("expected a code");
        for (const std::string_view code : split(codes, ", ")) {
          if (code != kAnyWarning && !advice::is_code(code))
            throw UsageError(
                fmt::format("no finding has the code '{}'. Give `warning`, or any of: {}", code,
                            fmt::join(advice::kCodes, ", ")));
          fail_on_.emplace(code);
        }
      });
}

void ReportFlags::add_report(io::Outputs& outputs) {
  if (!report_path_.empty()) report_ = &outputs.add(report_path_, io::kReportOutput);
}

void ReportFlags::write_report(std::span<const advice::Report> reports,
                               const advice::Written* written) const {
  if (report_) report_->file().write(text_bytes(advice::as_json(advice::sum_of(reports), written)));
}

bool ReportFlags::passes(const advice::Report& report, const std::string& prefix) const {
  if (!report.is_known && (min_named_ > 0 || !fail_on_.empty())) {
    say(fmt::format(
        "{}: this export does not say what was named or found, which {} needs. It is from "
        "an earlier release, or another tool has rewritten it. Export its recording again",
        report.input, min_named_ > 0 ? "--min-named" : "--fail-on"));
    return false;
  }
  const bool too_few_named = report.named_percent() < min_named_;
  if (too_few_named) {
    say(fmt::format("{}only {} of the samples in JIT code are named, and --min-named asks for {}%",
                    prefix, advice::percent(report.judged_named, report.judged), min_named_));
  }
  std::set<std::string_view> failed;
  for (const advice::Finding* finding : report.all_findings()) {
    const bool fails =
        fail_on_.contains(finding->code) || (finding->is_warning && fail_on_.contains(kAnyWarning));
    if (fails && failed.insert(finding->code).second)
      say(fmt::format("{}--fail-on: {} [{}]", prefix, finding->message, finding->code));
  }
  return !too_few_named && failed.empty();
}

ExitCode ReportFlags::judge(std::span<const advice::Report> reports) const {
  bool all_pass = true;
  for (const advice::Report& report : reports)
    all_pass &= passes(report, reports.size() > 1 ? report.input + ": " : "");
  return all_pass ? kSuccess : kGateFailed;
}

}  // namespace jitinject::cli
