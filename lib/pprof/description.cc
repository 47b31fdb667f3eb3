// Users keep exports as baselines, so a key is never renamed or removed.
#include "pprof/description.h"

#include <nlohmann/json.hpp>

#include "advice/codes.h"
#include "base/text.h"

namespace jitinject::pprof {
namespace {

using nlohmann::json;

// Each of these calls field(key, member) for all that is stored of its record, so that writing and
// reading cannot disagree.
void for_each_filter(auto& filters, const auto& field) {
  field("time", filters.time);
  field("pid", filters.by_pid);
  field("tid", filters.by_tid);
  field("comm", filters.thread_names);
  field("focus", filters.focus);
  field("ignore", filters.ignore);
  field("hide", filters.hide);
  field("drop_leaf", filters.dropped_leaves);
  field("drop_unnamed", filters.dropped_unnamed);
  field("drop_native", filters.dropped_native);
  field("dropped_too_early", filters.dropped_too_early);
}

void for_each_count(auto& report, const auto& field) {
  const auto by_class = [&](const char* key, model::AddressClass address_class) {
    field(key, report.total.user_samples[static_cast<size_t>(address_class)]);
  };
  field("is_known", report.is_known);
  field("samples", report.total.samples);
  by_class("named_from_dumps", model::AddressClass::kFromJitdump);
  by_class("named_from_maps", model::AddressClass::kFromPerfMap);
  by_class("named_earlier", model::AddressClass::kInjected);
  by_class("loaded_later", model::AddressClass::kLoadedLater);
  by_class("undescribed", model::AddressClass::kUndescribed);
  field("named_frames", report.total.named_frames);
  field("unnamed_frames", report.total.unnamed_frames);
  field("repaired_chains", report.total.repaired_chains);
  field("judged", report.judged);
  field("judged_named", report.judged_named);
}

void for_each_part(auto& finding, const auto& field) {
  field("is_warning", finding.is_warning);
  field("message", finding.message);
  field("remedy", finding.remedy);
  field("samples", finding.samples);
}

auto into(json& object) {
  return [&object](const char* key, const auto& value) { object[key] = value; };
}

// A key that an earlier release did not write keeps its default.
auto out_of(const json& object) {
  return [&object](const char* key, auto& value) {
    if (object.contains(key)) object.at(key).get_to(value);
  };
}

json report_as_json(const advice::Report& report) {
  json result{{"findings", json::array()}};
  for_each_count(report, into(result));
  if (report.walks) result["walks"] = report.walks->stops;
  for (const advice::Finding* finding : report.all_findings()) {
    json& entry = result["findings"].emplace_back(json{{"code", finding->code}});
    for_each_part(*finding, into(entry));
  }
  return result;
}

advice::Report read_report(const json& stored, const std::string& input) {
  advice::Report report{input};
  for_each_count(report, out_of(stored));
  if (stored.contains("walks")) stored.at("walks").get_to(report.walks.emplace().stops);
  for (const json& entry : stored.at("findings")) {
    // A later release may know more codes.
    const auto* code = std::ranges::find(advice::kCodes, entry.at("code").get<std::string>());
    advice::Finding& finding = report.findings.emplace_back();
    finding.code = code == advice::kCodes.end() ? "unknown" : *code;
    for_each_part(finding, out_of(entry));
  }
  return report;
}

}  // namespace

std::string description_as_json(const profile::Description& description) {
  json result{{"program", description.program},         {"cpu", description.cpu},
              {"exit_status", description.exit_status}, {"lines", !description.lacks_native_lines},
              {"warnings", description.warnings},       {"recordings", json::array()}};
  result["as_compiled"] = description.is_as_compiled;
  if (description.filters) for_each_filter(*description.filters, into(result["selection"]));
  for (const advice::Report& report : description.reports)
    result["recordings"].push_back(report_as_json(report));
  return result.dump(-1, ' ', false, json::error_handler_t::replace);
}

bool read_description(std::string_view text, const std::string& input,
                      profile::Description& description) {
  try {
    const json stored = json::parse(text);
    description.program = printable(stored.at("program").get<std::string>());
    description.cpu = printable(stored.value("cpu", ""));
    description.exit_status = stored.value("exit_status", 0);
    description.lacks_native_lines = !stored.at("lines").get<bool>();
    description.is_as_compiled |= stored.value("as_compiled", false);
    for (const json& warning : stored.at("warnings"))
      description.warnings.push_back(printable(warning.get<std::string>()));
    if (stored.contains("selection"))
      for_each_filter(description.filters.emplace(), out_of(stored.at("selection")));
    for (const json& report : stored.at("recordings"))
      description.reports.push_back(read_report(report, input));
    return !description.reports.empty();
  } catch (const json::exception&) {
    return false;
  }
}

}  // namespace jitinject::pprof
