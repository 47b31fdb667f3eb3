#include "stacks/event_choice.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/text.h"
#include "perfdata/event_descriptions.h"

namespace jitinject::stacks {
namespace {

using recording::Recording;
using Names = std::vector<std::string>;

// An event that was given twice is "NAME" and "NAME#2".
Names distinct_names(const Recording& recording) {
  Names names = perfdata::event_names(recording.header());
  std::map<std::string, size_t> counts;
  for (std::string& name : names) {
    if (const size_t count = ++counts[name]; count > 1) name += fmt::format("#{}", count);
  }
  return names;
}

Names sampled_names(const Recording& recording) {
  const Names names = distinct_names(recording);
  Names sampled;
  bool leader_reads_group = false;
  for (const perfdata::EventLayout& event : recording.decoder().layouts()) {
    const bool has_samples = recording.scan().samples_by_event[event.index] > 0;
    const bool reads_group =
        event.has(PERF_SAMPLE_READ) && event.attr.read_format & PERF_FORMAT_GROUP;
    leader_reads_group = reads_group && (has_samples || leader_reads_group);
    if (has_samples || leader_reads_group) sampled.push_back(names[event.index]);
  }
  return sampled;
}

std::string full_name(const Recording& recording, const std::string& wanted) {
  const Names names = distinct_names(recording);
  if (std::ranges::count(names, wanted)) return wanted;
  Names matches;
  for (const std::string& name : names) {
    const std::string words = lower_case(name);
    const std::string word = lower_case(wanted);
    if (words == word || std::ranges::count(split(words, ":/,"), word)) matches.push_back(name);
  }
  if (matches.size() > 1) {
    throw Error(recording.input().name,
                fmt::format("--event {} could be {}", wanted, fmt::join(matches, " or ")));
  }
  return matches.empty() ? wanted : matches.front();
}

}  // namespace

EventChoice choose_event(std::span<const std::shared_ptr<const Recording>> recordings,
                         const std::string& wanted) {
  EventChoice choice;
  for (const std::shared_ptr<const Recording>& recording : recordings) {
    for (std::string& name : sampled_names(*recording)) {
      if (!std::ranges::count(choice.others, name)) choice.others.push_back(std::move(name));
    }
  }
  const Recording& first = *recordings.front();
  if (choice.others.empty()) throw Error(first.input().name, "the recording has no samples");
  choice.name = wanted.empty() ? choice.others.front() : full_name(first, wanted);
  std::erase(choice.others, choice.name);

  for (const std::shared_ptr<const Recording>& recording : recordings) {
    const Names names = distinct_names(*recording);
    choice.indexes.push_back(std::ranges::find(names, choice.name) - names.begin());
    if (choice.indexes.back() < names.size()) continue;
    throw Error(recording->input().name,
                fmt::format("no event {}{}; it has: {}", choice.name,
                            recording.get() == &first ? "" : ", and different events do not add up",
                            fmt::join(names, ", ")));
  }
  return choice;
}

}  // namespace jitinject::stacks
