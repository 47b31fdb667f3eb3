#include <nlohmann/json.hpp>

#include "analysis/views.h"

namespace jitinject::analysis {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kTopVersion = 1;
constexpr int kDiffVersion = 1;

Json described(const profile::Identity& identity) {
  constexpr std::array kKinds{"jit", "native", "kernel", "other"};
  return {{"name", identity.name},     {"signature", identity.signature},
          {"file", identity.file},     {"line", identity.line},
          {"column", identity.column}, {"kind", kKinds[static_cast<size_t>(identity.kind)]}};
}

Json front_matter(int version, const Measure& measure, std::string_view unweighted) {
  return {{"schema_version", version},
          {"event", measure.event},
          {"weight", measure.formula ? Json(*measure.formula) : Json()},
          {"unit", measure.formula ? measure.unit : unweighted}};
}

double percent_of(double part, double whole) { return whole > 0 ? 100 * part / whole : 0; }

Json by_state(std::span<const u64> weights) {
  Json json;
  for (size_t state = 0; state < weights.size(); ++state)
    json[std::string(profile::kStateNames[state])] = weights[state];
  return json;
}

std::string written(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace

std::string as_json(const Top& top, size_t limit) {
  Json json = front_matter(kTopVersion, top.measure, "samples");
  json["samples"] = top.total.samples;
  json["total"] = top.total.weight;
  for (const profile::Thread& thread : top.threads) {
    json["threads"].push_back({{"name", thread.name},
                               {"pid", thread.pid},
                               {"tid", thread.tid},
                               {"running_time", thread.running_time},
                               {"idle", thread.is_idle},
                               {"states", by_state(thread.weights)}});
  }
  Json& rows = json["functions"] = Json::array();
  for (const HotSpot& spot : std::span(top.spots).first(std::min(limit, top.spots.size()))) {
    Json& row = rows.emplace_back(described(spot.identity));
    row["self"] = spot.self.weight;
    row["total"] = spot.total.weight;
    row["tiers"] = spot.tiers;
    if (top.threads.empty()) continue;
    row["thread"] = top.threads[spot.thread].name;
    row["tid"] = top.threads[spot.thread].tid;
    row["states"] = by_state(spot.states);
  }
  return written(json);
}

std::string as_json(const Comparison& comparison, size_t limit) {
  Json json = front_matter(kDiffVersion, comparison.measure,
                           comparison.measure.period_is_time ? "nanoseconds" : "events");
  const auto& [base, next] = comparison.total;
  json["base"] = {
      {"runs", comparison.base_runs}, {"samples", comparison.samples.base}, {"total", base}};
  json["new"] = {
      {"runs", comparison.new_runs}, {"samples", comparison.samples.next}, {"total", next}};
  json["fail_above"] = comparison.gate ? Json(*comparison.gate) : Json();
  json["common_factor"] = comparison.common_factor;
  json["regressed"] = comparison.has_regression();
  json["conclusive"] = comparison.is_conclusive();
  Json& warnings = json["warnings"] = Json::array();
  for (const Sentence& doubt : doubts_about(comparison)) warnings.push_back(doubt.as_text());

  Json& rows = json["functions"] = Json::array();
  for (const Change& change : comparison.changes) {
    if (rows.size() >= limit && !change.regressed) break;
    const Growth& growth = change.judgement.plain;
    Json& row = rows.emplace_back(described(change.identity));
    row["base"] = {{"self", change.self.base},
                   {"total", change.total.base},
                   {"self_percent", percent_of(change.self.base, base)}};
    row["new"] = {{"self", change.self.next},
                  {"total", change.total.next},
                  {"self_percent", percent_of(change.self.next, next)}};
    row["change"] = growth.amount;
    row["change_percent"] = percent_of(growth.amount, base);
    row["noise"] = growth.noise;
    row["verdict"] = Change::kWords[change.kind];
    row["regressed"] = change.regressed;
  }
  return written(json);
}

}  // namespace jitinject::analysis
