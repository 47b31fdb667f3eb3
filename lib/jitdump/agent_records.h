// Reads what our JVM agent adds to DEBUG_INFO records.
#pragma once

#include <functional>

#include "jitdump/agent_format.h"
#include "jitdump/records.h"

namespace jitinject::jitdump {

// The methods whose code a load has.
struct Inlining {
  struct Method {
    std::string_view symbol;
    std::string_view file;
  };

  std::vector<Method> methods;  // empty if the record is damaged
  std::vector<AgentCall> calls;
};

// Takes the additions off the end of a record, and returns them.
Bytes take_additions(Record& record);

Inlining read_inlining(Bytes additions);

// These are for the table of a class's methods, which is a record without line entries. An entry's
// offset is in the dump.
void for_each_method(Record table, const std::function<void(u64 offset, u64 address)>& visit);
std::optional<Inlining::Method> method_at(Record table, u64 offset);

}  // namespace jitinject::jitdump
