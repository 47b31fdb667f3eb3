// What a recording says about itself, the same for file and pipe format.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/cursor.h"
#include "base/target.h"
#include "perfdata/format.h"

namespace jitinject::perfdata {

struct Event {
  // As recorded: perf refuses an attr larger than its own, so it must never be widened.
  Buffer attr_bytes;
  std::vector<u64> ids;

  // Reads an attr of whatever size it claims. Fails the cursor if that is impossible.
  static Event read(Cursor& cursor);

  perf_event_attr attr() const;
  void set_attr(const perf_event_attr& attr);
};

struct Header {
  std::vector<Event> events;
  std::map<u32, Buffer> features;

  // Empty if the feature is absent.
  Bytes feature(u32 id) const;
  std::string feature_text(u32 id) const;

  std::vector<std::string> command_line() const;
  // In nanoseconds since 1970. Only a recording with -k has it.
  std::optional<u64> start_date() const;
  // The machine that recorded, if the recording says.
  std::optional<Target> target() const;
  std::optional<int> compression_level() const;
};

// What perf assumes of a recording that does not name its machine.
Target host_target();

// A string as features hold it: a length, then that many bytes with NULs at the end.
std::string_view read_feature_string(Cursor& cursor);

// Whether a feature's body has the shape that perf will expect. Unknown features have any shape.
bool is_well_formed(u32 feature_id, Bytes body);

}  // namespace jitinject::perfdata
