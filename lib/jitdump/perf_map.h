// /tmp/perf-PID.map: a line for each function, "START SIZE NAME", the numbers in hexadecimal.
#pragma once

#include <string>
#include <vector>

#include "base/bytes.h"

namespace jitinject::jitdump {

struct MapEntry {
  u64 address = 0;
  u32 size = 0;
  std::string_view name;
};

struct PerfMap {
  std::vector<MapEntry> entries;  // in the file's order
  u64 unreadable_lines = 0;
  u64 first_unreadable_line = 0;   // counting from 1
  u64 oversized_entries = 0;       // cut down to the limit
  bool last_line_is_open = false;  // It has no line end, so its name may be cut short.
};

// Throws Error, blaming `name`, if the text is in an encoding in which no line can be read.
void require_readable_encoding(Bytes start, const std::string& name);

PerfMap parse_perf_map(Bytes text);

inline std::string perf_map_name(u32 pid) { return "perf-" + std::to_string(pid) + ".map"; }

}  // namespace jitinject::jitdump
