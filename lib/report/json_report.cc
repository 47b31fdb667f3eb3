// Users keep these reports and script against them: add fields, but never rename or remove one.
// docs/formats.md is the schema.
#include <nlohmann/json.hpp>

#include "report/report.h"

namespace jitinject::report {
namespace {

using Json = nlohmann::ordered_json;
using model::Verdict;

constexpr int kSchemaVersion = 1;

template <class Item, class Convert>
Json array_of(const std::vector<Item>& items, const Convert& convert) {
  Json array = Json::array();
  for (const Item& item : items) array.push_back(convert(item));
  return array;
}

Json counts_json(const model::Tally& tally) {
  Json json;
  json["samples"] = tally.samples;
  json["jit_samples"] = tally.jit_samples();
  json["named"] = tally.named_samples();
  json["named_from_dumps"] = tally.count(Verdict::kFromJitdump);
  json["named_from_maps"] = tally.count(Verdict::kFromPerfMap);
  json["named_earlier"] = tally.count(Verdict::kInjected);
  json["unnamed"] = tally.unnamed_samples();
  json["named_frames"] = tally.named_frames;
  json["unnamed_frames"] = tally.unnamed_frames;
  json["repaired_chains"] = tally.repaired_chains;
  return json;
}

Json finding_json(const Finding& finding) {
  Json json;
  json["code"] = finding.code;
  json["severity"] = finding.is_warning ? "warning" : "note";
  json["message"] = finding.message;
  json["remedy"] = finding.remedy;
  json["samples"] = finding.samples;
  return json;
}

Json source_json(const SourceReport& source) {
  Json json;
  json["kind"] = source.kind;
  json["status"] = source.status;
  json["path"] = source.path;
  json["functions"] = source.functions;
  json["searched"] = source.searched;
  json["mended"] = source.mended;
  return json;
}

Json process_json(const ProcessReport& process) {
  Json json;
  json["pid"] = process.pid;
  json["name"] = process.name;
  json["runtime"] = process.runtime.empty() ? Json() : Json(process.runtime);
  json["inherits_from"] = process.inherits_from ? Json(*process.inherits_from) : Json();
  json["counts"] = counts_json(process.tally);
  json["sources"] = array_of(process.sources, source_json);
  json["mended"] = process.mended;
  json["findings"] = array_of(process.findings, finding_json);
  return json;
}

Json walks_json(const unwind::Statistics& walks) {
  using unwind::Stop;
  Json json;
  json["stacks"] = walks.total();
  json["root"] = walks.count(Stop::kRoot);
  json["dump_too_short"] = walks.count(Stop::kStackTooShort);
  json["file_missing"] = walks.count(Stop::kFileMissing);
  json["no_unwind_data"] = walks.count(Stop::kNoUnwindData);
  json["unsupported"] = walks.count(Stop::kUnsupported);
  return json;
}

Json written_json(const Written& written) {
  Json json;
  json["path"] = written.output;
  json["images"] = written.images;
  json["functions"] = written.functions;
  json["addresses_kept"] = written.addresses_kept;
  return json;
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
  json["processes"] = array_of(report.processes, process_json);
  return json.dump(2, ' ', true, Json::error_handler_t::replace) + '\n';
}

}  // namespace jitinject::report
