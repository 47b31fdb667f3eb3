// Users keep these reports and script against them: add fields, but never rename or remove one.
// docs/formats.md is the schema.
#include <nlohmann/json.hpp>
#include <utility>

#include "advice/report.h"
#include "base/text.h"

namespace jitinject::advice {
namespace {

using Json = nlohmann::ordered_json;
using model::AddressClass;

constexpr int kSchemaVersion = 1;

template <class Item, class Convert>
Json array_of(const std::vector<Item>& items, const Convert& convert) {
  Json array = Json::array();
  for (const Item& item : items) array.push_back(convert(item));
  return array;
}

Json counts_json(const model::Tally& tally) {
  return {{"samples", tally.samples},
          {"jit_samples", tally.jit_samples()},
          {"named", tally.named_samples()},
          {"named_from_dumps", tally.count(AddressClass::kFromJitdump)},
          {"named_from_maps", tally.count(AddressClass::kFromPerfMap)},
          {"named_earlier", tally.count(AddressClass::kInjected)},
          {"unnamed", tally.unnamed_samples()},
          {"named_frames", tally.named_frames},
          {"unnamed_frames", tally.unnamed_frames},
          {"repaired_chains", tally.repaired_chains}};
}

Json finding_json(const Finding& finding) {
  return {{"code", finding.code},
          {"severity", finding.is_warning ? "warning" : "note"},
          {"message", finding.message},
          {"remedy", finding.remedy},
          {"samples", finding.samples}};
}

Json source_json(const SourceReport& source) {
  return {{"kind", source.kind},           {"status", source.status},
          {"path", source.path},           {"functions", source.functions},
          {"has_lines", source.has_lines}, {"searched", source.searched},
          {"mended", source.mended}};
}

Json process_json(const ProcessReport& process) {
  return {{"pid", process.pid},
          {"name", process.name},
          {"runtime", process.runtime.empty() ? Json() : Json(process.runtime)},
          {"inherits_from", process.inherits_from ? Json(*process.inherits_from) : Json()},
          {"counts", counts_json(process.tally)},
          {"sources", array_of(process.sources, source_json)},
          {"mended", process.mended},
          {"findings", array_of(process.findings, finding_json)}};
}

Json walks_json(const unwind::Statistics& walks) {
  using unwind::Stop;
  return {{"stacks", walks.total()},
          {"root", walks.count(Stop::kRoot)},
          {"dump_too_short", walks.count(Stop::kStackTooShort)},
          {"file_missing", walks.count(Stop::kFileMissing)},
          {"no_unwind_data", walks.count(Stop::kNoUnwindData)},
          {"unsupported", walks.count(Stop::kUnsupported)}};
}

Json written_json(const Written& written) {
  return {{"path", written.output},
          {"images", written.images},
          {"functions", written.functions},
          {"addresses_kept", written.addresses_kept}};
}

std::string text_of(const Json& json) {
  return json.dump(2, ' ', true, Json::error_handler_t::replace);
}

}  // namespace

std::string as_json(const Report& report, const Written* written) {
  Json json;
  json["schema_version"] = kSchemaVersion;
  json["input"] = report.input;
  json["output"] = written ? written_json(*written) : Json();
  json["named_percent"] = report.named_percent();
  json["counts"] = counts_json(report.total);
  json["unwinding"] = report.walks ? walks_json(*report.walks) : Json();
  json["findings"] = array_of(report.findings, finding_json);
  json["processes"] = Json::array();
  // A process takes several kilobytes as a tree, so each becomes text by itself. Their array must
  // be the last field, since it is opened again here.
  std::string text = text_of(json);
  text.erase(text.rfind(']'));
  const char* separator = "";
  for (const ProcessReport& process : report.processes) {
    text += std::exchange(separator, ",");
    const std::string entry = text_of(process_json(process));
    for (const std::string_view line : split(entry, "\n")) text.append("\n    ").append(line);
  }
  text += report.processes.empty() ? "]\n}\n" : "\n  ]\n}\n";
  return text;
}

}  // namespace jitinject::advice
