// The BUILD_ID feature. Each entry: a record header, i32 machine, 20 bytes of id, u8 length,
// 3 zeros, and a padded path.
#pragma once

#include <string>
#include <vector>

#include "base/bytes.h"

namespace jitinject::perfdata {

struct BuildIdEntry {
  std::string path;
  Buffer id;
};

bool is_whole_build_id_table(Bytes table);
std::vector<BuildIdEntry> read_build_ids(Bytes table);

// Adds a user-space file of the host.
void append_build_id(Buffer& table, const BuildIdEntry& entry);

// Adds the entries of `more` that `table` lacks.
void merge_build_ids(Buffer& table, Bytes more);

// The table as records, which is how a pipe carries it.
void append_build_id_records(Buffer& out, Bytes table);

}  // namespace jitinject::perfdata
