#include <nlohmann/json.hpp>

#include "analysis/views.h"

namespace jitinject::analysis {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kTopVersion = 1;
constexpr int kDiffVersion = 1;

Json described(const Function& function) {
  constexpr std::array kKinds{"jit", "native", "kernel", "other", "other", "other"};
  return {{"name", function.name},     {"signature", function.signature},
          {"file", function.file},     {"line", function.line},
          {"column", function.column}, {"kind", kKinds[static_cast<size_t>(function.kind)]}};
}

Json front_matter(int version, const profile::Measure& measure, std::string_view unit) {
  return {{"schema_version", version},
          {"event", measure.event},
          {"weight",
           measure.has_own_weights() ? Json(measure.formula.value_or(measure.event)) : Json()},
          {"unit", unit}};
}

double percent_of(double part, double whole) { return whole > 0 ? 100 * part / whole : 0; }

Json by_name(std::span<const std::string_view> names, std::span<const u64> weights) {
  Json json;
  for (size_t i = 0; i < names.size(); ++i) json[std::string(names[i])] = weights[i];
  return json;
}

std::string written(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace

std::string as_json(const Top& top, size_t limit) {
  Json json = front_matter(kTopVersion, top.profile.measure, top.profile.measure.unit);
  json["samples"] = top.profile.total.samples;
  json["total"] = top.profile.total.weight;
  json["causes"] = by_name(profile::kCauseNames, top.causes());
  for (const profile::Thread& thread : top.threads) {
    json["threads"].push_back({{"name", thread.name},
                               {"pid", thread.pid},
                               {"tid", thread.tid},
                               {"running_time", thread.running_time},
                               {"idle", thread.is_idle},
                               {"states", by_name(profile::kStateNames, thread.weights)}});
  }
  Json& rows = json["functions"] = Json::array();
  for (const HotSpot& spot : std::span(top.spots).first(std::min(limit, top.spots.size()))) {
    Json& row = rows.emplace_back(described(top.function_of(spot)));
    row["cost"] = spot.cost.weight;
    row["causes"] = by_name(profile::kCauseNames, spot.causes);
    row["self"] = spot.self.weight;
    row["total"] = spot.total.weight;
    std::map<std::string, u64> tiers;
    for (const auto& [tier, weight] : spot.tiers) tiers[top.profile.tiers[tier].name] = weight;
    row["tiers"] = tiers;
    if (top.threads.empty()) continue;
    row["thread"] = top.threads[spot.thread].name;
    row["tid"] = top.threads[spot.thread].tid;
    row["states"] = by_name(profile::kStateNames, spot.states);
  }
  return written(json);
}

std::string as_json(const Listings& listings) {
  const profile::Profile& profile = listings.profile;
  Json json = front_matter(kTopVersion, profile.measure, profile.measure.unit);
  json["samples"] = profile.total.samples;
  json["total"] = profile.total.weight;
  Json& rows = json["functions"] = Json::array();
  for (const auto& [function, cost, files] : listings.entries) {
    Json& row = rows.emplace_back(described(profile.functions[function]));
    row["cost"] = cost;
    Json& source = row["source"] = Json::array();
    for (const Listing& listing : files) {
      for (const Listing::Line& line : listing.lines) {
        source.push_back({{"file", listing.file},
                          {"line", line.number},
                          {"cost", line.cost},
                          {"text", line.text ? Json(*line.text) : Json()}});
      }
    }
  }
  return written(json);
}

std::string as_json(const Comparison& comparison, size_t limit) {
  Json json = front_matter(kDiffVersion, comparison.measure, unit_compared(comparison.measure));
  const auto& [base, next] = comparison.total;
  json["base"] = {
      {"runs", comparison.base_runs}, {"samples", comparison.samples.base}, {"total", base}};
  json["new"] = {
      {"runs", comparison.new_runs}, {"samples", comparison.samples.next}, {"total", next}};
  json["fail_above"] = comparison.gate ? Json(*comparison.gate) : Json();
  json["relative"] = comparison.is_relative;
  json["outcome"] = Comparison::kOutcomes[comparison.outcome()];
  json["total"] = {{"change", next - base},
                   {"noise", comparison.total_noise},
                   {"regressed", comparison.total_regressed}};
  json["common_factor"] = comparison.common_factor;
  json["regressed"] = comparison.has_regression();
  json["conclusive"] = comparison.is_conclusive();
  Json& warnings = json["warnings"] = Json::array();
  for (const Sentence& doubt : doubts_about(comparison)) warnings.push_back(doubt.as_text());

  Json& rows = json["functions"] = Json::array();
  for (const Change& change : comparison.changes) {
    if (rows.size() >= limit && !change.regressed) break;
    const Growth& growth = change.judgement.plain;
    Json& row = rows.emplace_back(described(change.function));
    row["base"] = {{"cost", change.cost.base},
                   {"self", change.self.base},
                   {"total", change.total.base},
                   {"self_percent", percent_of(change.self.base, base)}};
    row["new"] = {{"cost", change.cost.next},
                  {"self", change.self.next},
                  {"total", change.total.next},
                  {"self_percent", percent_of(change.self.next, next)}};
    row["change"] = growth.amount;
    row["change_percent"] = percent_of(growth.amount, base);
    row["noise"] = growth.noise;
    row["moved"] = change.moved;
    row["counterpart"] = change.counterpart;
    row["cause"] =
        change.cause ? profile::kCauseNames[static_cast<size_t>(*change.cause)] : "waiting";
    row["verdict"] = Change::kWords[change.kind];
    row["regressed"] = change.regressed;
  }
  return written(json);
}

}  // namespace jitinject::analysis
