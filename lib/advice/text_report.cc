#include <fmt/format.h>
#include <fmt/ranges.h>

#include "advice/report.h"
#include "base/text.h"

namespace jitinject::advice {
namespace {

class Page {
 public:
  void line(size_t indent, const std::string& text) {
    text_ += std::string(2 * indent, ' ') + printable(text) + '\n';
  }

  void counts(size_t indent, const model::Tally& tally) {
    std::string text = fmt::format("{}, {} in JIT code", counted(tally.samples, "sample"),
                                   grouped(tally.jit_samples()));
    if (tally.jit_samples()) {
      text += fmt::format(": {} named ({} from dumps, {} from maps), {} unnamed",
                          percent(tally.named_samples(), tally.jit_samples()),
                          grouped(tally.count(model::AddressClass::kFromJitdump)),
                          grouped(tally.count(model::AddressClass::kFromPerfMap)),
                          grouped(tally.unnamed_samples()));
    }
    line(indent, text);
    if (const u64 frames = tally.named_frames + tally.unnamed_frames) {
      line(indent, fmt::format("{} in call chains: {} named", counted(frames, "JIT frame"),
                               percent(tally.named_frames, frames)));
    }
  }

  void findings(size_t indent, const std::vector<Finding>& findings) {
    for (const Finding& finding : findings) {
      line(indent, fmt::format("{}: {} [{}]", finding.is_warning ? "warning" : "note",
                               finding.message, finding.code));
      line(indent + 1, finding.remedy);
    }
  }

  void source(const SourceReport& source) {
    line(1, fmt::format("{} {}: {}", source.kind, source.path,
                        source.status == "used"
                            ? counted(source.functions, "function") +
                                  (source.has_lines ? ", with lines" : ", without lines")
                            : std::string(source.status)));
    if (!source.searched.empty())
      line(2, fmt::format("searched: {}", fmt::join(source.searched, ", ")));
    for (const std::string& mended : source.mended) line(2, "mended: " + mended);
  }

  void process(const ProcessReport& process) {
    line(0, "");
    line(0, fmt::format("Process {} ({}), runtime: {}", process.pid,
                        process.name.empty() ? "no name" : process.name,
                        process.runtime.empty() ? "not recognised" : process.runtime));
    counts(1, process.tally);
    if (process.inherits_from)
      line(1, fmt::format("uses the code of process {}, which forked it", *process.inherits_from));
    for (const SourceReport& report : process.sources) source(report);
    for (const std::string& mended : process.mended) line(1, "mended: " + mended);
    findings(1, process.findings);
  }

  std::string take() { return std::move(text_); }

 private:
  std::string text_;
};

}  // namespace

std::string as_text(const unwind::Statistics& walks) {
  constexpr std::array<std::string_view, unwind::kStopCount> kReasons{
      "root", "dump too short", "file missing", "no unwind data", "32-bit process"};
  std::string text = counted(walks.total(), "stack") + " unwound";
  for (size_t stop = 0; stop < kReasons.size(); ++stop) {
    if (stop == 0 || walks.stops[stop])
      text += fmt::format("{}{} {}", stop ? ", " : "; stopped at: ", kReasons[stop],
                          grouped(walks.stops[stop]));
  }
  return text;
}

std::string as_text(const Report& report) {
  Page page;
  page.line(0, report.input);
  page.counts(1, report.total);
  if (report.walks) page.line(1, as_text(*report.walks));
  page.findings(1, report.findings);
  for (const ProcessReport& process : report.processes) page.process(process);
  if (report.processes.empty()) page.line(1, "No process ran JIT code.");
  return page.take();
}

}  // namespace jitinject::advice
