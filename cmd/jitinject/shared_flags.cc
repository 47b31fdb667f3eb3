#include "shared_flags.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/text.h"
#include "image/cache.h"
#include "io/paths.h"
#include "messages.h"
#include "report/codes.h"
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

report::Written written_by(const inject::Outcome& outcome, const std::string& output) {
  report::Written written{
      output, {}, outcome.functions, outcome.plan.addresses.kind != inject::AddressMode::kMoved};
  for (const inject::ImageFile& image : outcome.images) written.images.push_back(image.path);
  return written;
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
          if (code != kAnyWarning && !report::is_code(code))
            throw UsageError(
                fmt::format("no finding has the code '{}'. Give `warning`, or any of: {}", code,
                            fmt::join(report::kCodes, ", ")));
          fail_on_.emplace(code);
        }
      });
}

void ReportFlags::add_report(io::Outputs& outputs) {
  if (!report_path_.empty()) report_ = &outputs.add(report_path_, io::kReportOutput);
}

void ReportFlags::write_report(const report::Report& result, const report::Written* written) const {
  if (report_) report_->file().write(text_bytes(report::as_json(result, written)));
}

ExitCode ReportFlags::judge(const report::Report& result) const {
  const bool too_few_named = result.named_percent() < min_named_;
  if (too_few_named) {
    say(fmt::format("only {} of the samples in JIT code are named, and --min-named asks for {}%",
                    report::percent(result.judged_named, result.judged), min_named_));
  }
  std::set<std::string_view> failed;
  for (const report::Finding* finding : result.all_findings()) {
    const bool fails =
        fail_on_.contains(finding->code) || (finding->is_warning && fail_on_.contains(kAnyWarning));
    if (fails && failed.insert(finding->code).second)
      say(fmt::format("--fail-on: {} [{}]", finding->message, finding->code));
  }
  return too_few_named || !failed.empty() ? kGateFailed : kSuccess;
}

}  // namespace jitinject::cli
