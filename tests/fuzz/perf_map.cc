#include "jitdump/perf_map.h"

#include "fuzz.h"

void jitinject::fuzz::try_perf_map(Bytes input) {
  jitdump::require_readable_encoding(input, "input");
  for (const jitdump::MapEntry& entry : jitdump::parse_perf_map(input).entries) {
    require(!entry.name.empty() && text_to_nul(text_bytes(entry.name)) == entry.name);
  }
}
