// The EVENT_DESC feature: a count and an attr size, then for each event its attr, the number of its
// ids, its name, and the ids.
#pragma once

#include <functional>

#include "perfdata/header.h"

namespace jitinject::perfdata {

// For each of the header's events, as perf shows it. Made up from the attr where none is recorded.
std::vector<std::string> event_names(const Header& header);

// Changes each event's attr, in both places that have it.
void change_attrs(Header& header, const std::function<void(perf_event_attr&)>& change);

// Whether `wanted` is the event's name, or a part such as "cycles" of "cpu_core/cycles/P".
bool is_word_of_event(std::string_view wanted, std::string_view event);

// Whether the event's samples are waits, whose count says nothing of their length.
bool counts_waits(std::string_view event);

}  // namespace jitinject::perfdata
