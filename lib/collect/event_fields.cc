#include "collect/event_fields.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "perfdata/event_descriptions.h"

namespace jitinject::collect {
namespace {

perfdata::Field find_field(const recording::Recording& recording,
                           const perfdata::EventLayout& event, const std::string& name) {
  const std::string event_name = perfdata::event_names(recording.header())[event.index];
  const auto refuse = [&](const std::string& why) {
    return Error(recording.input().name,
                 fmt::format("{} has no field '{}'{}", event_name, name, why));
  };
  if (event.attr.type != PERF_TYPE_TRACEPOINT)
    throw refuse(": only tracepoints have fields, and a weight can also use 'period'");
  if (!event.has(PERF_SAMPLE_RAW)) throw refuse(": its samples have no raw data (record with -R)");
  const auto fields = perfdata::tracepoint_fields(
      recording.header().feature(perfdata::feature::kTracingData), event.attr.config);
  if (!fields) throw refuse(": the recording's tracing data is missing or damaged");

  std::vector<std::string_view> names;
  for (const perfdata::Field& field : *fields) {
    if (field.name == name) return field;
    names.push_back(field.name);
  }
  throw refuse(fmt::format("; its fields are: {}", fmt::join(names, ", ")));
}

}  // namespace

EventFields::EventFields(const recording::Recording& recording, const perfdata::EventLayout& event,
                         const Options& options)
    : formula_(options.weight) {
  for (const std::string& name : options.labels)
    labels_.push_back(find_field(recording, event, name));
  if (!formula_) return;
  for (const std::string& name : formula_->names()) {
    std::optional<perfdata::Field>& operand = operands_.emplace_back();
    if (name == "period") continue;
    operand = find_field(recording, event, name);
    if (!operand->is_number()) {
      throw Error(recording.input().name,
                  fmt::format("the field '{}' is no number; it can only be a label", name));
    }
  }
}

Formula::Result EventFields::weigh(Bytes raw, u64 period) {
  if (!formula_) return {1};
  values_.clear();
  for (const std::optional<perfdata::Field>& field : operands_) {
    const std::optional<perfdata::Integer> value = field ? field->number(raw) : period;
    if (!value) return {0, Formula::Fault::kFieldMissing};
    values_.push_back(*value);
  }
  return formula_->evaluate(values_);
}

}  // namespace jitinject::collect
