#include "collect/event_choice.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/text.h"
#include "perfdata/event_descriptions.h"

namespace jitinject::collect {
namespace {

using recording::Recording;

struct NamedEvent {
  std::string name;
  std::vector<size_t> indexes;
};
using NamedEvents = std::vector<NamedEvent>;

bool is_generic(const perf_event_attr& attr) {
  return attr.type == PERF_TYPE_HARDWARE || attr.type == PERF_TYPE_HW_CACHE;
}

// The type of the hardware PMU that the event is bound to, or 0.
u32 pmu_of(const perf_event_attr& attr) {
  if (is_generic(attr)) return attr.config >> 32;
  return attr.type == PERF_TYPE_RAW || attr.type >= PERF_TYPE_MAX ? attr.type : 0;
}

// "cpu_core/cycles/P" as "cycles:P". A name that has only terms between its slashes stays.
std::string without_pmu(const std::string& name) {
  const size_t open = name.find('/');
  const size_t close = name.rfind('/');
  if (open == close || close == open + 1 || name.find('=') < name.find(',')) return name;
  const std::string modifiers = name.substr(close + 1);
  return name.substr(open + 1, close - open - 1) + (modifiers.empty() ? "" : ":" + modifiers);
}

// An event that was given twice is "NAME" and "NAME#2".
NamedEvents numbered(NamedEvents events) {
  std::map<std::string, size_t> counts;
  for (NamedEvent& event : events) {
    if (const size_t count = ++counts[event.name]; count > 1)
      event.name += fmt::format("#{}", count);
  }
  return events;
}

// As `perf evlist` has them.
NamedEvents listed_events(const Recording& recording) {
  NamedEvents events;
  for (std::string& name : perfdata::event_names(recording.header()))
    events.push_back({std::move(name), {events.size()}});
  return numbered(std::move(events));
}

NamedEvents whole_events(const Recording& recording) {
  const std::vector<std::string> names = perfdata::event_names(recording.header());
  NamedEvents events;
  // The same event on each PMU has the same key. So has its repetition on any one of them.
  using Key = std::pair<std::string, u32>;
  std::map<Key, std::vector<size_t>> numbers;
  std::map<std::pair<Key, u32>, size_t> repetitions;
  for (const perfdata::EventLayout& layout : recording.decoder().layouts()) {
    const std::string& name = names[layout.index];
    if (const u32 pmu = pmu_of(layout.attr)) {
      const Key key{without_pmu(name), is_generic(layout.attr) ? layout.attr.config : 0};
      std::vector<size_t>& same = numbers[key];
      if (const size_t repetition = repetitions[{key, pmu}]++; repetition < same.size()) {
        NamedEvent& event = events[same[repetition]];
        if (event.name != name) event.name = key.first;
        event.indexes.push_back(layout.index);
        continue;
      }
      same.push_back(events.size());
    }
    events.push_back({name, {layout.index}});
  }
  return numbered(std::move(events));
}

// With `:S`, the members of a group have no samples of their own, but are read in the leader's.
std::vector<bool> sampled_indexes(const Recording& recording) {
  std::vector<bool> sampled;
  bool leader_reads_group = false;
  for (const perfdata::EventLayout& event : recording.decoder().layouts()) {
    const bool has_samples = recording.scan().samples_by_event[event.index] > 0;
    const bool reads_group =
        event.has(PERF_SAMPLE_READ) && event.attr.read_format & PERF_FORMAT_GROUP;
    leader_reads_group = reads_group && (has_samples || leader_reads_group);
    sampled.push_back(has_samples || leader_reads_group);
  }
  return sampled;
}

// Whole events come first, so that "cycles" is all PMUs' and "cpu_core" one's.
std::array<NamedEvents, 2> choices_in(const Recording& recording) {
  return {whole_events(recording), listed_events(recording)};
}

std::optional<NamedEvent> event_named(const Recording& recording, const std::string& name) {
  for (const NamedEvents& events : choices_in(recording)) {
    if (const auto found = std::ranges::find(events, name, &NamedEvent::name);
        found != events.end())
      return *found;
  }
  return std::nullopt;
}

std::string full_name(const Recording& recording, const std::string& wanted) {
  if (event_named(recording, wanted)) return wanted;

  for (const NamedEvents& events : choices_in(recording)) {
    std::vector<std::string> matches;
    for (const NamedEvent& event : events) {
      if (perfdata::is_word_of_event(wanted, event.name)) matches.push_back(event.name);
    }
    if (matches.size() == 1) return matches.front();
    if (matches.empty()) continue;
    throw Error(recording.input().name,
                fmt::format("the event {} could be {}", wanted, fmt::join(matches, " or ")));
  }
  return wanted;
}

}  // namespace

EventChoice choose_event(const recording::Recordings& recordings, const std::string& wanted) {
  EventChoice choice;
  for (const auto& recording : recordings) {
    const std::vector<bool> sampled = sampled_indexes(*recording);
    for (const auto& [name, indexes] : whole_events(*recording)) {
      const bool has_samples =
          std::ranges::any_of(indexes, [&](size_t index) { return sampled[index]; });
      if (has_samples && !std::ranges::count(choice.others, name)) choice.others.push_back(name);
    }
  }
  const Recording& first = *recordings.front();
  if (choice.others.empty()) throw Error(first.input().name, "the recording has no samples");
  choice.name = wanted.empty() ? choice.others.front() : full_name(first, wanted);
  std::erase(choice.others, choice.name);

  for (const auto& recording : recordings) {
    if (const std::optional<NamedEvent> event = event_named(*recording, choice.name)) {
      choice.indexes.push_back(event->indexes);
      continue;
    }
    throw Error(recording->input().name,
                fmt::format("no event {}{}; it has: {}", choice.name,
                            recording.get() == &first ? "" : ", and different events do not add up",
                            fmt::join(perfdata::event_names(recording->header()), ", ")));
  }
  return choice;
}

}  // namespace jitinject::collect
