#include "perfdata/event_descriptions.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"

namespace jitinject::perfdata {
namespace {

struct Description {
  Bytes attr;
  std::string_view name;
  Bytes ids;
};

std::vector<Description> read_descriptions(const Header& header) {
  Cursor cursor(header.feature(feature::kEventDesc));
  u32 count = cursor.read<u32>();
  const u32 attr_size = cursor.read<u32>();
  std::vector<Description> descriptions;
  for (; count > 0; --count) {
    const Bytes attr = cursor.take(attr_size);
    const u32 id_count = cursor.read<u32>();
    const std::string_view name = read_feature_string(cursor);
    const Bytes ids = cursor.take_array(id_count, sizeof(u64));
    if (!cursor.ok()) break;
    descriptions.push_back({attr, name, ids});
  }
  return descriptions;
}

std::string name_from(const perf_event_attr& attr) {
  static constexpr std::array kHardware{"cycles",       "instructions", "cache-references",
                                        "cache-misses", "branches",     "branch-misses"};
  static constexpr std::array kSoftware{
      "cpu-clock",    "task-clock",   "page-faults",      "context-switches", "cpu-migrations",
      "minor-faults", "major-faults", "alignment-faults", "emulation-faults", "dummy"};
  const u64 config = attr.config;
  const u32 generic = config;  // On a hybrid CPU, the upper half names the PMU.
  if (attr.type == PERF_TYPE_HARDWARE && generic < kHardware.size()) return kHardware[generic];
  if (attr.type == PERF_TYPE_SOFTWARE && config < kSoftware.size()) return kSoftware[config];
  return fmt::format("event-{}-{:#x}", u32{attr.type}, config);
}

}  // namespace

std::vector<std::string> event_names(const Header& header) {
  // The descriptions are in the events' order.
  const std::vector<Description> descriptions = read_descriptions(header);
  std::vector<std::string> names;
  for (const Event& event : header.events) {
    const size_t index = names.size();
    const bool is_named = index < descriptions.size() && !descriptions[index].name.empty();
    names.push_back(is_named ? std::string(descriptions[index].name) : name_from(event.attr()));
  }
  return names;
}

void change_attrs(Header& header, const std::function<void(perf_event_attr&)>& change) {
  const auto change_event = [&](Event& event) {
    perf_event_attr attr = event.attr();
    change(attr);
    event.set_attr(attr);
  };
  std::ranges::for_each(header.events, change_event);
  for (const Description& description : read_descriptions(header)) {
    if (description.attr.empty()) continue;
    Event event{{description.attr.begin(), description.attr.end()}, {}};
    change_event(event);
    Buffer& body = header.features[feature::kEventDesc];
    std::ranges::copy(event.attr_bytes, body.begin() + (description.attr.data() - body.data()));
  }
}

bool is_word_of_event(std::string_view wanted, std::string_view event) {
  const std::string word = lower_case(wanted);
  const std::string words = lower_case(event);
  return words == word || std::ranges::count(split(words, ":/,"), word);
}

bool counts_waits(std::string_view event) {
  return std::ranges::any_of(std::array{"sched_switch", "context-switches", "cs", "offcpu-time"},
                             [&](const char* word) { return is_word_of_event(word, event); });
}

}  // namespace jitinject::perfdata
